---What the scripts that fit a user's own file share.
local fs = require("sgbl.native.fs")

local inputs = {}

---A converter for argparse, of a number of at least 0 and below 1.
---@param flag string
---@return fun(text: string): number?, string?
function inputs.share(flag)
  return function(text)
    local value = tonumber(text)
    if value and value >= 0 and value < 1 then
      return value
    end
    return nil, ("%s takes a number of at least 0 and below 1, not '%s'"):format(flag, text)
  end
end

---Digits are a column's number, and anything else is its name.
---@param text string
---@return string|integer
function inputs.column(text)
  return text:find("^%d+$") and math.tointeger(tonumber(text)) or text
end

---A path that cannot be written to should stop a script before its work, not after.
---@param path? string
function inputs.check_writable(path)
  if path then
    fs.write_atomically(path .. ".probe", "")
    os.remove(path .. ".probe")
  end
end

---Keeps a file's text from steering the terminal.
---@param text string
---@return string
function inputs.printable(text)
  return (text:gsub("%c", " "))
end

return inputs
