// What each family of array functions gives, by plain loops. All throw `InvalidStep`.
#pragma once

#include "random/eager_array.hpp"

namespace kiln::random_programs {

using Arrays = std::vector<EagerArray>;

EagerArray eager_view(const Step& step, const EagerArray& x);
Expectation eager_rearrangement(const Step& step, const Arrays& operands);
/// The elements that a write by indices or by a mask reaches, in the order in which it does.
EagerArray eager_selection(const Step& step, const EagerArray& x, const EagerArray& indices);

Expectation eager_source(const Step& step);
Expectation eager_reduction(const Step& step, const EagerArray& x);
Expectation eager_row_function(const Step& step, const EagerArray& x);
Expectation eager_search(const Step& step, const Arrays& operands);
Expectation eager_product(const Step& step, EagerArray a, EagerArray b);
Expectation eager_conversion(const Step& step, const Arrays& operands);

}  // namespace kiln::random_programs
