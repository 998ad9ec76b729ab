"""Compressed matrices, as far as `sort_indices` needs them."""


class csr_matrix:
    format, has_sorted_indices = "csr", False

    def __init__(self, arrays, shape):
        self.data, self.indices, self.indptr = arrays

    def sort_indices(self):
        from cupyx import cusparse

        if not self.has_sorted_indices:
            getattr(cusparse, f"{self.format}sort")(self)
            self.has_sorted_indices = True


class csc_matrix(csr_matrix):
    format = "csc"
