// Graphs, where HIP's functions differ from CUDA's by more than a name.
#pragma once

// From CUDA 13 on, these take data for the edges too.
#if CUDART_VERSION >= 13000
#define HIP_NO_EDGE_DATA 0,
#else
#define HIP_NO_EDGE_DATA
#endif

#define hipGraphAddDependencies(graph, from, to, count) \
  cudaGraphAddDependencies(graph, from, to, HIP_NO_EDGE_DATA count)
#define hipGraphRemoveDependencies(graph, from, to, count) \
  cudaGraphRemoveDependencies(graph, from, to, HIP_NO_EDGE_DATA count)
#define hipGraphGetEdges(graph, from, to, count) \
  cudaGraphGetEdges(graph, from, to, HIP_NO_EDGE_DATA count)
#define hipGraphNodeGetDependencies(node, found, count) \
  cudaGraphNodeGetDependencies(node, found, HIP_NO_EDGE_DATA count)
#define hipGraphNodeGetDependentNodes(node, found, count) \
  cudaGraphNodeGetDependentNodes(node, found, HIP_NO_EDGE_DATA count)
#define hipGraphAddNode(node, graph, after, ...) \
  cudaGraphAddNode(node, graph, after, HIP_NO_EDGE_DATA __VA_ARGS__)
#define hipStreamUpdateCaptureDependencies(stream, after, ...) \
  cudaStreamUpdateCaptureDependencies(stream, after, HIP_NO_EDGE_DATA __VA_ARGS__)

HIP_API cudaError_t hipGraphExecUpdate(cudaGraphExec_t running, cudaGraph_t graph,
                                       cudaGraphNode_t* blamed,
                                       enum cudaGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo said = {cudaGraphExecUpdateError, 0, 0};
  cudaError_t error = cudaGraphExecUpdate(running, graph, &said);
  if (blamed) *blamed = said.errorNode;
  if (result) *result = said.result;
  return error;
}
