// Which C++ types are elements, and what is registered for each.
#include <cstddef>
#include <sstream>
#include <string>

#include "core/record.hpp"
#include "records/samples.hpp"
#include "support/support.hpp"

namespace other {

struct Point {
  float x, y;
};

struct Particle {
  double x;
};
KILN_STRUCT(Particle, x);

}  // namespace other

KILN_STRUCT(other::Point, x, y);

namespace kiln::test {
namespace {

using samples::Body;
using samples::Mixed;
using samples::Particle;
using ::testing::ElementsAre;

struct Base {
  std::int32_t first;
};
KILN_STRUCT(Base, first);

struct Derived : Base {
  const char* text;
  long double wide;
};
KILN_STRUCT(Derived, first, text, wide);

struct Heir : Base {
  float own;
};

static_assert(Element<Particle> && Element<samples::Undescribed> && Element<samples::Bits>);
static_assert(Element<Mixed> && Element<std::optional<Body>> && Element<std::array<float, 3>>);
static_assert(!Element<std::string> && !Element<std::variant<int, std::string>>);
static_assert(!Element<float*> && !Element<long double> && !Element<const Particle>);
static_assert(dtype_of<float> == DType::float32);

template <class T>
concept Adds = requires(Array<T> a) { a + a; } || requires(Array<T> a) { 2 * a; };
template <class T>
concept Reduces = requires(Array<T> a) { sum(a); } || requires(Array<T> a) { any(a); };
template <class From, class To>
concept Converts = requires(Array<From> a) { astype<To>(a); } ||
                   requires(Array<From> a, Array<To> b) { b.assign(a); };
template <class Y, class Z>
concept Selects = requires(Array<bool> x, Array<Y> y, Array<Z> z) { where(x, y, z); };

static_assert(Adds<float> && !Adds<Particle> && !Adds<Mixed>);
static_assert(Reduces<float> && !Reduces<Particle>);
static_assert(Converts<Particle, Particle> && !Converts<Particle, Body>);
static_assert(!Converts<Particle, bool> && !Converts<float, Particle>);
static_assert(Selects<Body, Body> && !Selects<Body, Particle> && !Selects<float, Particle>);

const int size_before_main = itemsize(dtype_of<Derived>);

TEST(RecordTypes, AreUsableDuringStaticInitialisation) {
  EXPECT_EQ(size_before_main, sizeof(Derived));
}

TEST(RecordTypes, HaveTheirCppNames) {
  std::ostringstream out;
  out << dtype_of<Particle> << ' ' << dtype_of<std::optional<Mixed>>;
  EXPECT_EQ(out.str(), "samples::Particle optional<variant<int32, float32>>");
  EXPECT_EQ(name(dtype_of<Base>), "kiln::test::Base");
  EXPECT_NE(dtype_of<other::Particle>, dtype_of<Particle>);
}

TEST(RecordTypes, ListTheirFields) {
  const std::vector<Field> fields = {{"alive", DType::bool_, offsetof(Body, alive)},
                                     {"core", dtype_of<Particle>, offsetof(Body, core)},
                                     {"grid", DType::int16, offsetof(Body, grid), {2, 3}},
                                     {"waves", DType::complex64, offsetof(Body, waves), {2}},
                                     {"serial", DType::int64, offsetof(Body, serial)},
                                     {"colour", DType::uint16, offsetof(Body, colour)}};
  EXPECT_EQ(record_of(dtype_of<Body>).fields, fields);
  EXPECT_THAT(field_names(dtype_of<other::Point>), ElementsAre("x", "y"));
  EXPECT_THAT(field_names(dtype_of<Derived>), ElementsAre("first", "text", "wide"));
  EXPECT_THAT(field_names(dtype_of<Heir>), ElementsAre());
  EXPECT_THAT(field_names(DType::float32), ElementsAre());
}

TEST(RecordTypes, HaveAlignedLeavesThatCoverEveryByte) {
  for (const DType type : std::initializer_list<DType>{
           dtype_of<Body>, dtype_of<Derived>, dtype_of<samples::Packed>, dtype_of<samples::Bits>,
           dtype_of<samples::Undescribed>, dtype_of<std::variant<std::monostate, Body, char>>,
           dtype_of<std::optional<Body>>, dtype_of<std::array<Particle, 2>>}) {
    int end = 0;
    for (const Leaf leaf : leaves_of(type)) {
      EXPECT_EQ(leaf.offset, end) << type;
      EXPECT_EQ(leaf.offset % alignment_of(leaf.type), 0) << type;
      EXPECT_EQ(alignment_of(type) % alignment_of(leaf.type), 0) << type;
      end += itemsize(leaf.type);
    }
    EXPECT_EQ(end, itemsize(type)) << type;
  }
}

TEST(RecordTypes, NeedASelectorByteInAVariant) {
  const detail::Inspect never_selects = [](const void* object) { return detail::Held{0, object}; };
  KILN_EXPECT_ERROR(detail::register_variant(detail::facts_of<Mixed>(),
                                             {DType::int32, DType::float32}, never_selects),
                    TypeError, "does not store it as a payload and a selector byte");
}

TEST(RecordTypes, MeetOnlyThemselves) {
  EXPECT_EQ(result_type(dtype_of<Body>, dtype_of<Body>), dtype_of<Body>);
  KILN_EXPECT_ERROR(result_type(dtype_of<Body>, DType::bool_), TypeError, "no common type");
}

}  // namespace
}  // namespace kiln::test
