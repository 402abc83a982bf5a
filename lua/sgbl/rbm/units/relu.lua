---Rectified linear hidden units: Gaussian ones that are never below 0.
local join = require("sgbl.base.join")

return join(
  require("sgbl.rbm.units.hidden_gaussian"),
  { lowest = 0, is_shiftable = false, least_barrier = 0.1 }
)
