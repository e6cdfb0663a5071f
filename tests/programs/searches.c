// Runs each of cuDNN's algorithm searches as often as its argument says.
#include <host.h>

#define PLAIN(find) MUST(find(handle, NULL, NULL, NULL, NULL, 8, &found, results))
#define EXTENDED(find) MUST(find(handle, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 3, &found, results, NULL, 0))

int main(int argc, char **argv) {
  void *handle;
  int found, searches = atoi(argv[argc - 1]);
  cudnnConvolutionFwdAlgoPerf_t results[8];
  MUST(cudnnCreate(&handle));
  for (int batch = 0; batch < searches; batch++) {
    if (MODE("forward")) PLAIN(cudnnFindConvolutionForwardAlgorithm);  // @forward
    if (MODE("data")) PLAIN(cudnnFindConvolutionBackwardDataAlgorithm);  // @data
    if (MODE("filter")) PLAIN(cudnnFindConvolutionBackwardFilterAlgorithm);  // @filter
    if (MODE("forward_ex")) EXTENDED(cudnnFindConvolutionForwardAlgorithmEx);  // @forward_ex
    if (MODE("data_ex")) EXTENDED(cudnnFindConvolutionBackwardDataAlgorithmEx);  // @data_ex
    if (MODE("filter_ex")) EXTENDED(cudnnFindConvolutionBackwardFilterAlgorithmEx);  // @filter_ex
  }
  printf("%d %d\n", found, results[found - 1].algo);
  MUST(cudnnDestroy(handle));
}
