-- What counts as a finding, besides all that the sanitizers and libFuzzer report.
local check = require("sgbl.check")

local oracle = {}

-- None is plain text, which is searched with memcmp, and so would show libFuzzer the words.
local FROM_LUA_ITSELF = {
  "attempt to %a+ ",
  "bad argument #%d",
  "no%sinteger representation",
  "stack%soverflow",
  "not%senough memory",
  "out%sof memory",
  "index is [nN][ia][lN]",
  "'for' %a+",
  "invalid value %(",
  "too%smany results",
  "assertion%sfailed",
  "malformed%spattern",
  "invalid%sorder function",
}

-- The bytes being tried. A refusal may quote such words from them.
oracle.input = ""

-- A refusal must be in sgbl's words and name the file.
function oracle.judge(message, path)
  assert(type(message) == "string", "the error is no string")
  for _, pattern in ipairs(FROM_LUA_ITSELF) do
    if message:find(pattern) and not oracle.input:find(pattern) then
      error("an error of Lua's own: " .. message, 0)
    end
  end
  local blames_options = message:find("must differ$") or message:find('option%s"')
  if path and not blames_options and not message:find(path, 1, true) then
    error("the file is not named: " .. message, 0)
  end
end

-- The result of a call, or nil after a proper refusal.
function oracle.attempt(path, action, ...)
  local succeeded, result = pcall(action, ...)
  if succeeded then
    return result
  end
  oracle.judge(result, path)
  return nil
end

-- A short file may stand for a huge sparse matrix, which would take long to write and compare.
function oracle.is_small(value)
  if check.is_array(value) then
    return (value.rows + 1) * (value.cols + 1) <= 5000
  end
  for _, item in pairs(type(value) == "table" and value or {}) do
    if not oracle.is_small(item) then
      return false
    end
  end
  return true
end

local function contents(array)
  return { array.rows, array.cols, array:codes():to("double"):flatten():totable(), array:labels() }
end

local function is_object(value)
  return rawget(debug.getmetatable(value) or {}, "__kind") ~= nil
end

function oracle.expect_same(expected, actual)
  if check.is_array(expected) and check.is_array(actual) then
    oracle.expect_same(contents(expected), contents(actual))
  elseif is_object(expected) and is_object(actual) then
    oracle.expect_same(expected:state(), actual:state())
  elseif type(expected) == "table" and type(actual) == "table" then
    for key, item in next, expected do
      if key ~= "reading" then -- which tells of the file, not of the data
        oracle.expect_same(item, rawget(actual, key))
      end
    end
    for key, item in next, actual do
      if rawget(expected, key) == nil then
        oracle.expect_same(nil, item)
      end
    end
  elseif expected ~= actual and (expected == expected or actual == actual) then
    error(("%s came back as %s"):format(check.describe(expected), check.describe(actual)), 0)
  end
end

return oracle
