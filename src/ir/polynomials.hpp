// The coefficients of the inline math functions.
#pragma once

#include <array>
#include <cstddef>

namespace kiln::ir::polynomials {

/// The coefficients of a polynomial P, from the constant term up.
template <std::size_t Singles, std::size_t Doubles>
struct Fit {
  std::array<double, Singles> float32;
  std::array<double, Doubles> float64;
};

// All are minimax fits by the Remez exchange. The errors, for float32 and then for float64, are
// those of the rounded coefficients in exact arithmetic, relative to the left-hand side.

/// exp r = 1 + r + r² P(r) for |r| ≤ ln 2, to 2.7e-8 and 2.1e-17.
inline constexpr Fit<6, 12> exp = {
    {0x1.00000cp-1, 0x1.55550ep-3, 0x1.554a08p-5, 0x1.11285ap-7, 0x1.71bc56p-10, 0x1.9b4454p-13},
    {0x1.ffffffffffff3p-2, 0x1.55555555555b7p-3, 0x1.5555555556941p-5, 0x1.1111111108262p-7,
     0x1.6c16c169c110dp-10, 0x1.a01a01b2364afp-13, 0x1.a01a0580d08ebp-16, 0x1.71de2a014b73fp-19,
     0x1.27e1ca95f1a1cp-22, 0x1.ae7132c6d94b1p-26, 0x1.217a66da5d25bp-29, 0x1.5e6d65a050308p-33}};

/// log((1 + s) / (1 - s)) = 2s + s³ P(s²) for |s| ≤ 3 - 2√2, to 8.2e-10 and 1.2e-18.
inline constexpr Fit<3, 7> log = {
    {0x1.55557ap-1, 0x1.995ed4p-2, 0x1.31e0fcp-2},
    {0x1.5555555555592p-1, 0x1.999999997ff03p-2, 0x1.24924941e3d3p-2, 0x1.c71c52115c3cfp-3,
     0x1.74663db471266p-3, 0x1.39a1d0bb4ebc2p-3, 0x1.2f04d1a85d004p-3}};

/// r coth r = 1 + r² P(r²) for |r| ≤ (ln 2) / 4, to 2.2e-9 and 8.6e-19.
inline constexpr Fit<2, 5> coth = {
    {0x1.55551ep-2, -0x1.6aa37p-6},
    {0x1.555555555553ep-2, -0x1.6c16c16bebb8cp-6, 0x1.1566aaf1ebcfep-9, -0x1.bbd41b1c023f4p-13,
     0x1.6375fc1f5df5bp-16}};

/// sin r = r + r³ P(r²) for |r| ≤ π/2 + 0.01 and π/2 + 0.001, to 6.8e-9 and 3e-19.
inline constexpr Fit<4, 8> sin = {
    {-0x1.55554cp-3, 0x1.110ed4p-7, -0x1.9f6f18p-13, 0x1.5da6fep-19},
    {-0x1.5555555555555p-3, 0x1.11111111110c8p-7, -0x1.a01a01a014d6ep-13, 0x1.71de3a52a09d9p-19,
     -0x1.ae6454d463493p-26, 0x1.6123cd0091b87p-33, -0x1.ae438201fe289p-41, 0x1.8832526306f64p-49}};

/// asin s = s + s³ P(s²) for |s| ≤ 1/2, to 5e-9 and 1.5e-17.
inline constexpr Fit<5, 12> asin = {
    {0x1.5555cap-3, 0x1.33017p-4, 0x1.748966p-5, 0x1.8bbd72p-6, 0x1.59c57ap-5},
    {0x1.5555555555387p-3, 0x1.333333336f853p-4, 0x1.6db6db41d707ep-5, 0x1.f1c72c6c0a372p-6,
     0x1.6e89ef9ce7bc4p-6, 0x1.1c6c257426abcp-6, 0x1.c6f8aeb3429c9p-7, 0x1.8ee3503cddf8p-7,
     0x1.aabfd8b99645ep-8, 0x1.40a92ffdcc268p-6, -0x1.0ae6af32a7a1ep-6, 0x1.05c9589754d53p-5}};

/// erf x = x + x P(x²) for |x| ≤ 1, to 1.4e-9 and 1.4e-17.
inline constexpr Fit<7, 12> erf = {
    {0x1.06eba8p-3, -0x1.81273ep-2, 0x1.ce2ce6p-4, -0x1.b7f71ap-6, 0x1.53f224p-8, -0x1.a3515ap-11,
     0x1.4771dap-14},
    {0x1.06eba8214db68p-3, -0x1.812746b0379aap-2, 0x1.ce2f21a040852p-4, -0x1.b82ce311fd925p-6,
     0x1.565bccfb81e49p-8, -0x1.c02db0c9a7c89p-11, 0x1.f9a2cace0f6p-14, -0x1.f4cb6418fd2cap-17,
     0x1.b98b4feb5c097p-20, -0x1.5c50392336eedp-23, 0x1.d91ed9e5da5bap-27, -0x1.b1bf18ec72f2fp-31}};

/// erf x = 1 - exp P(x - 1) for 1 ≤ x ≤ 4 and 1 ≤ x ≤ 6, to 1e-8 and 1.3e-17.
inline constexpr Fit<7, 18> erf_tail = {
    {-0x1.d97fcp0, -0x1.51c988p1, -0x1.afb43cp-1, -0x1.520e54p-5, 0x1.3632fp-7, -0x1.888f4ep-10,
     0x1.94c7f6p-14},
    {-0x1.d97fbf27aa2a1p0, -0x1.51c9b0006c21cp1, -0x1.afabc11a2b5d3p-1, -0x1.5477f098ec85p-5,
     0x1.48c9d355bc50cp-7, -0x1.033f55553dbc7p-9, 0x1.f1aef7d39c0f6p-13, 0x1.b94d3c1e4d47cp-16,
     -0x1.c89333c3da034p-16, 0x1.45418a86df03fp-17, -0x1.21471dbf5f5c9p-19, 0x1.de95a4ab7723ep-23,
     0x1.9b42db599b00bp-25, -0x1.f791707506066p-26, 0x1.fac69f582ea24p-28, -0x1.305e872b699dfp-30,
     0x1.a6b473bf88eddp-34, -0x1.06398e4f5a3a9p-38}};

}  // namespace kiln::ir::polynomials
