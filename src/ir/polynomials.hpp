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

/// exp r = 1 + r + r² P(r) for |r| ≤ (ln 2) / 2, to 1.1e-7 and 8.8e-18.
inline constexpr Fit<4, 10> exp = {
    {0x1.fffdfap-2, 0x1.5557b2p-3, 0x1.572accp-5, 0x1.106184p-7},
    {0x1.000000000000ap-1, 0x1.55555555554fap-3, 0x1.55555555507bcp-5, 0x1.1111111127aabp-7,
     0x1.6c16c1845500bp-10, 0x1.a01a012b21adep-13, 0x1.a01999967347cp-16, 0x1.71df22c289e33p-19,
     0x1.28ade13e00daap-22, 0x1.ad84b080ca0fcp-26}};

/// expm1 r = r + r² P(r) for |r| ≤ (ln 2) / 2, to 1.7e-8 and 3.2e-17.
inline constexpr Fit<5, 10> expm1 = {
    {0x1.fffffep-2, 0x1.5554bp-3, 0x1.555674p-5, 0x1.1227f4p-7, 0x1.6bec36p-10},
    {0x1.0000000000005p-1, 0x1.5555555555539p-3, 0x1.5555555552276p-5, 0x1.1111111119188p-7,
     0x1.6c16c17eeed47p-10, 0x1.a01a0174610f3p-13, 0x1.a019a72f892dep-16, 0x1.71de89b05287dp-19,
     0x1.28a224bef7becp-22, 0x1.ae6900fff06aap-26}};

/// sinh r = r + r³ P(r²) for |r| ≤ (ln 2) / 2, to 1.3e-8 and 2.7e-19.
inline constexpr Fit<2, 5> sinh = {
    {0x1.5554aep-3, 0x1.122922p-7},
    {0x1.5555555555559p-3, 0x1.111111110f62ap-7, 0x1.a01a01b020732p-13, 0x1.71ddf7aedeebp-19,
     0x1.af5ff6c695879p-26}};

/// cosh r = 1 + r² P(r²) for |r| ≤ (ln 2) / 2, to 1e-10 and 3.5e-18.
inline constexpr Fit<3, 5> cosh = {
    {0x1p-1, 0x1.5554e6p-5, 0x1.6d4f24p-10},
    {0x1.000000000000cp-1, 0x1.555555554fd68p-5, 0x1.6c16c1863db86p-10, 0x1.a019950125fffp-16,
     0x1.28b1bc2c1c46p-22}};

/// log((1 + s) / (1 - s)) = 2s + s³ P(s²) for |s| ≤ 3 - 2√2, to 8.2e-10 and 1.2e-18.
inline constexpr Fit<3, 7> log = {
    {0x1.55557ap-1, 0x1.995ed4p-2, 0x1.31e0fcp-2},
    {0x1.5555555555592p-1, 0x1.999999997ff03p-2, 0x1.24924941e3d3p-2, 0x1.c71c52115c3cfp-3,
     0x1.74663db471266p-3, 0x1.39a1d0bb4ebc2p-3, 0x1.2f04d1a85d004p-3}};

/// log((2 + u) / (2 - u)) = u + u³/12 + u⁵ P(u²) for |u| ≤ 6 - 4√2, to 8.5e-12 and 1.1e-20.
inline constexpr Fit<3, 7> precise_log = {
    {0x1.999ap-7, 0x1.24527cp-9, 0x1.dfa204p-12},
    {0x1.9999999999b3p-7, 0x1.2492492457d81p-9, 0x1.c71c722d61cddp-12, 0x1.745ce9e5390a4p-14,
     0x1.3b1eebabba735p-16, 0x1.0f7ff2dfb0ac7p-18, 0x1.0e42520f9889ep-20}};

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

/// r cot r = 1 + r² P(r²) for |r| ≤ π/4 + 0.01 and π/4 + 0.001, to 6.8e-9 and 6.2e-18.
inline constexpr Fit<4, 9> cot = {
    {-0x1.55554p-2, -0x1.6c2a42p-6, -0x1.12a03ap-9, -0x1.0546f8p-12},
    {-0x1.555555555556bp-2, -0x1.6c16c16c1162ap-6, -0x1.1566abc3bd18ap-9, -0x1.bbd776bd17822p-13,
     -0x1.66a96a3afdec6p-16, -0x1.2272b62d53f89p-19, -0x1.d8c4e1ecbd81bp-23, -0x1.69330835afe8bp-26,
     -0x1.aa97105dd54ffp-29}};

/// atan t = t + t³ P(t²) for |t| ≤ 1, to 1.7e-8 and 3.2e-17.
/// The last coefficients were then moved by less than an ULP of the result, to make atan 1 π/4.
inline constexpr Fit<8, 19> atan = {
    {-0x1.5554dcp-2, 0x1.9978ecp-3, -0x1.230a9cp-3, 0x1.b4df3ap-4, -0x1.3552a2p-4, 0x1.61f456p-5,
     -0x1.0c2076p-6, 0x1.7ebb14p-9},
    {-0x1.555555555544cp-2, 0x1.99999999840dep-3, -0x1.2492491fa14cep-3, 0x1.c71c709defd91p-4,
     -0x1.745d022e72ea1p-4, 0x1.3b12b2cebd42ap-4, -0x1.11089c49f3b26p-4, 0x1.e1780fcdea4cdp-5,
     -0x1.ad329e0b596cdp-5, 0x1.7ee3a4806eb9p-5, -0x1.4f446d3b0b58dp-5, 0x1.1714a887de155p-5,
     -0x1.a7238c2e31471p-6, 0x1.16292b5bd74f4p-6, -0x1.2cf2e86e9e217p-7, 0x1.f963368cd8fap-9,
     -0x1.312358f3dc254p-10, 0x1.d3aef2f9ad041p-13, -0x1.53dc0337894d8p-16}};

/// asin s = s + s³ P(s²) for |s| ≤ 1/2, to 5e-9 and 1.5e-17.
inline constexpr Fit<5, 12> asin = {
    {0x1.5555cap-3, 0x1.33017p-4, 0x1.748966p-5, 0x1.8bbd72p-6, 0x1.59c57ap-5},
    {0x1.5555555555387p-3, 0x1.333333336f853p-4, 0x1.6db6db41d707ep-5, 0x1.f1c72c6c0a372p-6,
     0x1.6e89ef9ce7bc4p-6, 0x1.1c6c257426abcp-6, 0x1.c6f8aeb3429c9p-7, 0x1.8ee3503cddf8p-7,
     0x1.aabfd8b99645ep-8, 0x1.40a92ffdcc268p-6, -0x1.0ae6af32a7a1ep-6, 0x1.05c9589754d53p-5}};

/// erf x = t / √(1 + t²), with t = x + x P(x²), for |x| ≤ 3.95 and 5.95, to 1.4e-8 and 3.5e-17.
inline constexpr Fit<10, 28> erf = {
    {0x1.06eba6p-3, 0x1.5e6fb6p-2, 0x1.498a02p-4, 0x1.9ef3ap-7, 0x1.6634d4p-10, 0x1.45725ap-13,
     0x1.86e4a4p-19, 0x1.6f8f0ap-19, -0x1.bd8ab8p-23, 0x1.1a25bcp-26},
    {0x1.06eba8214db68p-3,   0x1.5e6f7854bf976p-2,   0x1.4992367c91291p-4,
     0x1.9e2f7635069b9p-7,   0x1.6eaa892a8e4afp-10,  0x1.14a3cd97c4442p-13,
     0x1.97eac8f40fed7p-17,  0x1.822f77b985c4dp-21,  0x1.275ce058f3b31p-26,
     0x1.bb7010ed520e1p-28,  0x1.2ae7b44561cf7p-32,  -0x1.d3635c927c921p-35,
     -0x1.a27da2bbbd07dp-36, 0x1.d67e7b3871f29p-37,  -0x1.daf5ae885d837p-39,
     0x1.461415e3b5c21p-41,  -0x1.515495fffc7a8p-44, 0x1.11fb5b5a2fba4p-47,
     -0x1.63a8488143fe6p-51, 0x1.731f94da6809p-55,   -0x1.36c04a33cb7e9p-59,
     0x1.9e345dc3ff499p-64,  -0x1.b0f3ada08c911p-69, 0x1.5a99c0398a207p-74,
     -0x1.998cc0178def8p-80, 0x1.4fe108f6c1c16p-86,  -0x1.54d06941b3456p-93,
     0x1.41ab4bbbde189p-101}};

}  // namespace kiln::ir::polynomials
