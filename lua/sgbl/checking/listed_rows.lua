---The rows of a model that lists their log likelihoods itself, as `log_lik`.
local array = require("sgbl.array")
local blocks = require("sgbl.draws.blocks")
local kind_of = require("sgbl.model.class").kind_of
local model_rows = require("sgbl.checking.model_rows")
local outputs = require("sgbl.native.model").outputs

---@class (private) sgbl.ListedRows: sgbl.ModelRows
---@field columns sgbl.Array of `log_lik` among the model's outputs
local ListedRows = setmetatable({}, model_rows.class)
ListedRows.__index = ListedRows

---@param points sgbl.Array
---@param rows sgbl.Array
---@return sgbl.Array
function ListedRows:base_terms(points, rows)
  local terms, columns = array.zeros(points.rows, #rows), self.columns:take(rows)
  for point = 1, points.rows do
    terms[point] = outputs(self.model, points[point], { 1, point }):take(columns)
  end
  return terms
end

---@param rows sgbl.Array
---@return sgbl.Model?
function ListedRows:without(rows)
  local kind = kind_of(self.model)
  return not kind.base and kind.without_log_lik and kind.without_log_lik(rows) or nil
end

local listed_rows = {}

---@param names string[]
---@return sgbl.Array? columns those of an array `log_lik`, row after row
function listed_rows.columns_among(names)
  local block = select(2, blocks.of(names)).log_lik
  return block and #block.columns > 1 and array.vector(block.columns) or nil
end

---@param caller string
---@param model sgbl.Model
---@return sgbl.ListedRows? rows nil if it has no such list
function listed_rows.new(caller, model)
  for _, block in ipairs(model.output_blocks) do
    local count = block.rows * block.cols
    if block.name == "log_lik" and count > 1 then
      local self = { caller = caller, model = model, count = count, ignores_rows = true }
      self.base, self.columns = kind_of(model).base or model, array.range(count) + block.offset
      self.power = model_rows.new(caller, model).power
      return setmetatable(self, ListedRows)
    end
  end
  return nil
end

return listed_rows
