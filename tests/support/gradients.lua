-- Comparing a model with finite differences, and arrays with each other.
local assert = require("luassert")
local sgbl = require("sgbl")

local gradients = {}

-- The largest difference between two numbers or arrays, relative to 1 plus the expected size.
function gradients.assert_close(expected, actual, tolerance, label)
  expected, actual = sgbl.concat({ expected }), sgbl.concat({ actual })
  assert.same({ expected.rows, expected.cols }, { actual.rows, actual.cols }, label)
  local excess = (expected - actual):abs():ediv(1 + expected:abs()):flatten()
  assert(excess:le(tolerance):all(), ("%s: off by %g"):format(label or "value", excess:max()))
end

-- Central differences of f, a function of a vector that returns a number or a vector. Column i of
-- the result is the derivative by x[i].
function gradients.jacobian(f, x)
  local step, columns = 1e-5, {}
  for i = 1, #x do
    local above, below = x:copy(), x:copy()
    above[i], below[i] = x[i] + step, x[i] - step
    columns[i] = (f(above) - f(below)) / (2 * step)
  end
  return sgbl.concat(columns, { over = "columns" })
end

function gradients.assert_gradient(model, x, label, rows)
  local value, gradient = model:log_density(x, rows)
  assert(math.abs(value) < math.huge, ("%s: the density is %g"):format(label, value))
  local estimate = gradients.jacobian(function(point)
    return (model:log_density(point, rows))
  end, x)
  -- Rounding in the differences grows with the value.
  gradients.assert_close(estimate:flatten(), gradient, 1e-6 + 1e-10 * math.abs(value), label)
end

return gradients
