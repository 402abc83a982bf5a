local check = require("sgbl.check")

---Refuses new rows whose columns are named otherwise than those that a model learned from, since
---columns in another order give wrong numbers that look right. Without names there is no telling.
---@param caller string
---@param names? string[] the model's
---@param X any
return function(caller, names, X)
  local given = names and check.is_array(X) and X.cols == #names and X.names
  for column, name in ipairs(given or {}) do
    if names and name ~= names[column] then
      local format = 'column %d is "%s", and was "%s" when the model was fitted'
      check.fail(caller, format, column, name, names[column])
    end
  end
end
