"""The borders' tuned numbers, measured on an H100."""

# A thread has one pack: in long rows two, four and eight are each a little slower.
PACK_THREADS = 128
# With more of a row in mixed packs, strands are faster.
MOST_MIXED_SHARE = 1 / 10

# A smaller result gets a thread for each element, because strands would make too few threads.
LEAST_STRANDED_SIZE = 1 << 19
STRAND_THREADS = 256
# A strand's items, by their size. Fewer cost instructions, and more cost registers: up to 10%.
STRAND_ITEMS = {1: 14, 2: 8, 4: 4, 8: 4, 16: 1}
# Strands interleave until this many blocks take adjacent elements of the result. With one,
# batches of tiny images cost up to 20% more.
ADJACENT_BLOCKS = 4
# On an axis this many strands long, few of them meet an edge or the end.
ENOUGH_STRAND_LENGTHS = 16

# Two items cost 5 to 20%, and eight about 10%.
GATHER_THREADS = 128
GATHER_ITEMS = 4

# Numbers from here on, which leaves room for a block, need 64 bits. Tests lower it.
NARROW_LIMIT = (1 << 31) - (1 << 20)
