// The library is named as the CUDA driver is, so that these answer for it where there is none.
extern "C" {

int cuInit(unsigned) { return 100; }  // CUDA_ERROR_NO_DEVICE
int cuThreadExchangeStreamCaptureMode(int*) { return 0; }
}
