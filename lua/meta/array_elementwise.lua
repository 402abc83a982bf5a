---@meta

---@class sgbl.Array
local Array = {}

---The elementwise product. That of a sparse matrix stays sparse.
---```lua
---local A = sgbl.matrix({ { 1, 2, 3 }, { 4, 5, 6 } })
---print(A:emul(A), A:emul({ 1, 0, -1 }))
---```
---@param other sgbl.Operand
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:emul(other, options) end

---The elementwise quotient. That of a sparse matrix stays sparse.
---```lua
---local A = sgbl.matrix({ { 1, 2, 3 }, { 4, 5, 6 } })
---print(A:ediv(A:sd({ over = "rows" })))
---```
---@param other sgbl.Operand
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:ediv(other, options) end

---Multiplies the array in place, elementwise.
---```lua
---local x = sgbl.vector({ 30, 10, 20 })
---print(x:scale(0.9))
---```
---@param factor sgbl.Operand
---@return sgbl.Array self
function Array:scale(factor) end

---Adds `scale` times `other` to the array in place, elementwise.
---```lua
---local x, gradient = sgbl.zeros(3), sgbl.ones(3)
---print(x:add_scaled(-0.1, gradient))
---```
---@param scale sgbl.Operand
---@param other sgbl.Operand
---@return sgbl.Array self
function Array:add_scaled(scale, other) end

---Moves each element that lies outside `low` to `high` to the nearer of the two. NaN stays.
---```lua
---local x = sgbl.vector({ 30, 10, 20 })
---print(x:clamp(15, 25))
---```
---@param low sgbl.Operand
---@param high sgbl.Operand
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:clamp(low, high, options) end

---A mask of the elements that equal `other`. It is NaN where either side is, as every comparison
---is. Text is compared with a string or with other text.
---```lua
---local x = sgbl.vector({ 30, 10, 20 })
---print(x:eq(10))
---```
---@param other sgbl.Operand|string
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:eq(other, options) end

---A mask of the elements that differ from `other`. It is NaN where either side is. Text is compared
---with a string or with other text.
---```lua
---local x = sgbl.vector({ 30, 10, 20 })
---print(x:ne(10))
---```
---@param other sgbl.Operand|string
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:ne(other, options) end

---A mask of the elements that are less than `other`.
---```lua
---local x = sgbl.vector({ 30, 10, 20 })
---print(x[x:lt(20)])
---```
---@param other sgbl.Operand
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:lt(other, options) end

---A mask of the elements that are at most `other`.
---```lua
---local x = sgbl.vector({ 30, 10, 20 })
---print(x[x:le(20)])
---```
---@param other sgbl.Operand
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:le(other, options) end

---A mask of the elements that are greater than `other`.
---```lua
---local x = sgbl.vector({ 30, 10, 20 })
---print(x[x:gt(20)])
---```
---@param other sgbl.Operand
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:gt(other, options) end

---A mask of the elements that are at least `other`.
---```lua
---local x = sgbl.vector({ 30, 10, 20 })
---print(x[x:ge(20)])
---```
---@param other sgbl.Operand
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:ge(other, options) end

---The absolute value of each element.
---```lua
---print(sgbl.vector({ -2, 3 }):abs())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:abs(options) end

---The sign, -1, 0 or 1, of each element.
---```lua
---print(sgbl.vector({ -2, 0, 3 }):sign())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:sign(options) end

---The nearest whole number at or below each element.
---```lua
---print(sgbl.vector({ -1.5, 1.5 }):floor())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:floor(options) end

---The nearest whole number at or above each element.
---```lua
---print(sgbl.vector({ -1.5, 1.5 }):ceil())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:ceil(options) end

---The nearest whole number, with halves going to the even one, for each element.
---```lua
---print(sgbl.vector({ 0.5, 1.5, 1.7 }):round())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:round(options) end

---The square root of each element.
---```lua
---print(sgbl.vector({ 4, 9 }):sqrt())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:sqrt(options) end

---The exponential of each element.
---```lua
---print(sgbl.vector({ 0, 1 }):exp())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:exp(options) end

---exp(x) - 1, accurate near 0, for each element.
---```lua
---print(sgbl.vector({ 1e-20, 1 }):expm1())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:expm1(options) end

---The natural logarithm of each element.
---```lua
---print(sgbl.vector({ 1, 10 }):log())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:log(options) end

---log(1 + x), accurate near 0, for each element.
---```lua
---print(sgbl.vector({ 1e-20, 1 }):log1p())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:log1p(options) end

---The sine, in radians, of each element.
---```lua
---print(sgbl.vector({ 0, 1 }):sin())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:sin(options) end

---The cosine, in radians, of each element.
---```lua
---print(sgbl.vector({ 0, 1 }):cos())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:cos(options) end

---The hyperbolic tangent of each element.
---```lua
---print(sgbl.vector({ 0, 1 }):tanh())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:tanh(options) end

---The logistic function 1 / (1 + exp(-x)) of each element.
---```lua
---print(sgbl.vector({ -800, 0, 2 }):sigmoid())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:sigmoid(options) end

---log(1 + exp(x)), which does not overflow, for each element.
---```lua
---print(sgbl.vector({ 0, 800 }):softplus())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:softplus(options) end

---log(p / (1 - p)), the inverse of the sigmoid, for each element.
---```lua
---print(sgbl.vector({ 0.5, 0.9 }):logit())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:logit(options) end

---The logarithm of the gamma function's magnitude of each element.
---```lua
---print(sgbl.vector({ 0.5, 5 }):lgamma())
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:lgamma(options) end

---A mask of the elements that are NaN, as missing cells are.
---```lua
---local x = sgbl.vector({ 1, 0 / 0, math.huge })
---print(x[x:isnan()])
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:isnan(options) end

---A mask of the elements that are neither NaN nor infinite.
---```lua
---local x = sgbl.vector({ 1, 0 / 0, math.huge })
---print(x[x:isfinite()])
---```
---@param options? sgbl.OutOptions
---@return sgbl.Array
function Array:isfinite(options) end
