// What CUDA C takes for granted, for the host's compiler. It includes nothing, to compile quickly.

typedef decltype(sizeof 0) size_t;

#define __global__ __attribute__((noinline))
#define __device__
#define __host__
#define __constant__ const
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
// A barrier is a call, across which the host would keep a restricted pointer's values in registers.
#define __restrict__
#define __align__(bytes) __attribute__((aligned(bytes)))
// Blocks run one at a time, so they can take turns with one copy.
#define __shared__ static __attribute__((section("kiln_shared")))
#define __builtin_assume(condition) ((condition) ? void() : __trap())

#define KILN_UNCHECKED __attribute__((no_sanitize("thread", "undefined")))

// Vectors.

#define KILN_VECTORS(name, T)                                                        \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };                               \
  struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };    \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                         \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
KILN_VECTORS(char, signed char)
KILN_VECTORS(uchar, unsigned char)
KILN_VECTORS(short, short)
KILN_VECTORS(ushort, unsigned short)
KILN_VECTORS(int, int)
KILN_VECTORS(uint, unsigned)
KILN_VECTORS(longlong, long long)
KILN_VECTORS(ulonglong, unsigned long long)
KILN_VECTORS(float, float)
KILN_VECTORS(double, double)
struct uint3 { unsigned x, y, z; };
struct float3 { float x, y, z; };
inline float3 make_float3(float x, float y, float z) { return {x, y, z}; }

// Threads.

extern "C" {
uint3 kiln_simulator_coordinates(int which);
void kiln_simulator_barrier(int line);
unsigned long long kiln_simulator_shuffle(unsigned mask, unsigned long long bits, unsigned source);
unsigned kiln_simulator_ballot(unsigned mask, bool vote);
void kiln_simulator_warp_barrier(unsigned mask);
unsigned kiln_simulator_lane();
void kiln_simulator_atomic(void* address, size_t bytes);
void kiln_simulator_trap();
}

#define threadIdx kiln_simulator_coordinates(0)
#define blockIdx kiln_simulator_coordinates(1)
#define blockDim kiln_simulator_coordinates(2)
#define gridDim kiln_simulator_coordinates(3)
constexpr int warpSize = 32;

#define __syncthreads() kiln_simulator_barrier(__LINE__)
inline void __syncwarp(unsigned mask = ~0U) { kiln_simulator_warp_barrier(mask); }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
inline void __trap() { kiln_simulator_trap(); }

inline unsigned __ballot_sync(unsigned mask, int vote) { return kiln_simulator_ballot(mask, vote); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

// Types narrower than int are promoted, as CUDA's overloads have it.
template <class T>
KILN_UNCHECKED auto kiln_shuffle(unsigned mask, T value, unsigned source) {
  union { unsigned long long bits; decltype(+T()) value; } word{0};
  word.value = value;
  word.bits = kiln_simulator_shuffle(mask, word.bits, source);
  return word.value;
}
template <class T>
auto __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return kiln_shuffle(mask, value, (kiln_simulator_lane() & -width) | (source & (width - 1)));
}
template <class T>
auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32) {
  const unsigned lane = kiln_simulator_lane(), source = lane ^ (flip & 31);
  return kiln_shuffle(mask, value, source > (lane | (width - 1)) ? lane : source);
}
template <class T>
auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const unsigned lane = kiln_simulator_lane();
  return kiln_shuffle(mask, value, lane % width + delta < width ? lane + delta : lane);
}
template <class T>
auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const unsigned lane = kiln_simulator_lane();
  return kiln_shuffle(mask, value, lane % width >= delta ? lane - delta : lane);
}

// Memory. Threads take turns only at barriers and shuffles, so any update is atomic.

#define KILN_ATOMIC(name, result)                       \
  template <class T, class U>                           \
  KILN_UNCHECKED T name(T* address, U operand) {        \
    kiln_simulator_atomic(address, sizeof(T));          \
    const T old = *address, value = operand;            \
    *address = result;                                  \
    return old;                                         \
  }
KILN_ATOMIC(atomicAdd, old + value)
KILN_ATOMIC(atomicSub, old - value)
KILN_ATOMIC(atomicMin, value < old ? value : old)
KILN_ATOMIC(atomicMax, value > old ? value : old)
KILN_ATOMIC(atomicAnd, old & value)
KILN_ATOMIC(atomicOr, old | value)
KILN_ATOMIC(atomicXor, old ^ value)
KILN_ATOMIC(atomicExch, value)
KILN_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
KILN_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
template <class T, class U, class V>
KILN_UNCHECKED T atomicCAS(T* address, U expected, V value) {
  kiln_simulator_atomic(address, sizeof(T));
  const T old = *address;
  if (old == T(expected)) *address = value;
  return old;
}

template <class T> T __ldg(const T* address) { return *address; }
template <class T> T __ldcg(const T* address) { return *address; }
template <class T> T __ldcs(const T* address) { return *address; }
template <class T> void __stcs(T* address, T value) { *address = value; }

extern "C" void* memcpy(void*, const void*, size_t);

// Textures, of floats alone.

typedef unsigned long long cudaTextureObject_t;
extern "C" float kiln_simulator_sample(cudaTextureObject_t, int axes, float x, float y, float z);
template <class T> T tex1D(cudaTextureObject_t texture, float x) {
  return kiln_simulator_sample(texture, 1, x, 0, 0);
}
template <class T> T tex2D(cudaTextureObject_t texture, float x, float y) {
  return kiln_simulator_sample(texture, 2, x, y, 0);
}
template <class T> T tex3D(cudaTextureObject_t texture, float x, float y, float z) {
  return kiln_simulator_sample(texture, 3, x, y, z);
}

// Arithmetic.

#define KILN_BITCAST(name, To, From) \
  inline To name(From value) { return __builtin_bit_cast(To, value); }
KILN_BITCAST(__int_as_float, float, int)
KILN_BITCAST(__uint_as_float, float, unsigned)
KILN_BITCAST(__float_as_int, int, float)
KILN_BITCAST(__float_as_uint, unsigned, float)
KILN_BITCAST(__longlong_as_double, double, long long)
KILN_BITCAST(__double_as_longlong, long long, double)

#define KILN_UNARY(name)              \
  extern "C" double name(double);     \
  extern "C" float name##f(float);    \
  inline float name(float x) { return name##f(x); }
#define KILN_BINARY(name)                    \
  extern "C" double name(double, double);    \
  extern "C" float name##f(float, float);    \
  inline float name(float x, float y) { return name##f(x, y); }
KILN_UNARY(acos) KILN_UNARY(acosh) KILN_UNARY(asin) KILN_UNARY(asinh) KILN_UNARY(atan)
KILN_UNARY(atanh) KILN_UNARY(cbrt) KILN_UNARY(ceil) KILN_UNARY(cos) KILN_UNARY(cosh)
KILN_UNARY(erf) KILN_UNARY(erfc) KILN_UNARY(exp) KILN_UNARY(exp10) KILN_UNARY(exp2)
KILN_UNARY(expm1) KILN_UNARY(fabs) KILN_UNARY(floor) KILN_UNARY(lgamma) KILN_UNARY(log)
KILN_UNARY(log10) KILN_UNARY(log1p) KILN_UNARY(log2) KILN_UNARY(nearbyint) KILN_UNARY(rint)
KILN_UNARY(round) KILN_UNARY(sin) KILN_UNARY(sinh) KILN_UNARY(sqrt) KILN_UNARY(tan)
KILN_UNARY(tanh) KILN_UNARY(tgamma) KILN_UNARY(trunc)
KILN_BINARY(atan2) KILN_BINARY(copysign) KILN_BINARY(fdim) KILN_BINARY(fmax) KILN_BINARY(fmin)
KILN_BINARY(fmod) KILN_BINARY(hypot) KILN_BINARY(nextafter) KILN_BINARY(pow) KILN_BINARY(remainder)
extern "C" double fma(double, double, double);
extern "C" float fmaf(float, float, float);
inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
extern "C" double ldexp(double, int);
extern "C" float ldexpf(float, int);
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrt(double(x)); }
inline float rsqrt(float x) { return rsqrtf(x); }

template <class T> bool isnan(T x) { return __builtin_isnan(x); }
template <class T> bool isinf(T x) { return __builtin_isinf(x); }
template <class T> bool isfinite(T x) { return __builtin_isfinite(x); }
template <class T> bool signbit(T x) { return __builtin_signbit(x); }

template <class T> auto abs(T x) { return x < 0 ? -x : x; }
inline long long llabs(long long x) { return abs(x); }
inline float abs(float x) { return fabs(x); }
inline double abs(double x) { return fabs(x); }
template <class T, class U> auto min(T x, U y) -> decltype(x % y) { return x < y ? x : y; }
template <class T, class U> auto max(T x, U y) -> decltype(x % y) { return x > y ? x : y; }
inline float min(float x, float y) { return fmin(x, y); }
inline float max(float x, float y) { return fmax(x, y); }
inline double min(double x, double y) { return fmin(x, y); }
inline double max(double x, double y) { return fmax(x, y); }

inline int __mulhi(int x, int y) { return (long long)x * y >> 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
inline long long __mul64hi(long long x, long long y) { return (__int128)x * y >> 64; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned __int128)x * y >> 64;
}
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }

// What the driver looks up: each kernel's parameter sizes, a way to call it, and shared memory.

extern "C" char __start_kiln_shared[] __attribute__((weak, visibility("hidden")));
extern "C" char __stop_kiln_shared[] __attribute__((weak, visibility("hidden")));
extern "C" {
char* kiln_shared_memory[] = {__start_kiln_shared, __stop_kiln_shared};
}

template <class... T>
struct KilnCall {
  static constexpr size_t sizes[] = {sizeof(T)..., 0};
  KILN_UNCHECKED KilnCall(void (*kernel)(T...), T... values) { kernel(values...); }
  // Braces evaluate from left to right.
  KILN_UNCHECKED static void run(void (*kernel)(T...), void* const* arguments) {
    KilnCall{kernel, *static_cast<T*>(*arguments++)...};
  }
};
template <class... T>
KilnCall<T...> kiln_call_of(void (*)(T...));

#define KILN_EXPORT(name)                                                        \
  extern "C" const size_t* const kiln_sizes_##name = decltype(kiln_call_of(name))::sizes; \
  extern "C" void kiln_run_##name(void* const* arguments) {                      \
    decltype(kiln_call_of(name))::run(name, arguments);                          \
  }
