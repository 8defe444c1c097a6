#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

constexpr int kSide = 64, kWords = kSide * kSide;
constexpr size_t kBytes = kWords * sizeof(int);

int main() {
  std::ifstream file("matrix.aocx", std::ios::binary);
  const std::vector<unsigned char> binary(std::istreambuf_iterator<char>(file), {});
  const cl::Context context(CL_DEVICE_TYPE_ACCELERATOR);
  cl::Program program(context, context.getInfo<CL_CONTEXT_DEVICES>(), cl::Program::Binaries{binary});
  program.build();

  std::vector<int> a(kWords), b(kWords), expected(kWords), result(kWords);
  for (int i = 0; i < kWords; i++) a[i] = i * i % 199 - 99, b[i] = i * 7 % 101 - 50;
  for (int i = 0; i < kWords; i++)
    for (int k = 0; k < kSide; k++) expected[i] += a[i - i % kSide + k] * b[k * kSide + i % kSide];

  const cl::Buffer left(context, CL_MEM_COPY_HOST_PTR, kBytes, a.data());
  const cl::Buffer right(context, CL_MEM_COPY_HOST_PTR, kBytes, b.data()), out(context, CL_MEM_WRITE_ONLY, kBytes);
  cl::CommandQueue queue(context, CL_QUEUE_PROFILING_ENABLE);
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer> product(program, "product");
  const cl::Event done = product(cl::EnqueueArgs(queue, 1), left, right, out);
  queue.enqueueReadBuffer(out, CL_TRUE, 0, kBytes, result.data());

  const auto time =
      done.getProfilingInfo<CL_PROFILING_COMMAND_END>() - done.getProfilingInfo<CL_PROFILING_COMMAND_START>();
  std::cout << (result == expected ? "PASSED" : "FAILED") << " in " << time / 1000 << " us\n";
  return result != expected;
}
