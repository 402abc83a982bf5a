-- Loading and saving in a scratch folder, and comparing what comes back.
local assert = require("luassert")
local program = require("support.program")

local files = {}

-- Every value in hexadecimal, so that NaN equals NaN and the last bit and the sign of 0 count.
function files.exactly(value)
  if type(value) == "number" then
    return value ~= value and "nan" or ("%a"):format(value)
  end
  local texts = {}
  for index, item in ipairs(type(value) == "table" and value or value:totable()) do
    texts[index] = files.exactly(item)
  end
  return texts
end

function files.assert_values(expected, actual)
  assert.same(files.exactly(expected), files.exactly(actual))
end

-- Asserts that `action` fails with a message that contains `text`.
function files.assert_fails(text, action, ...)
  local succeeded, message = pcall(action, ...)
  assert(not succeeded, "no error; expected: " .. text)
  assert.matches(text, message, 1, true)
end

-- A scratch folder, which `remove` or a `<close>` variable removes.
function files.scratch()
  local folder = program.scratch_folder()
  local self = { folder = folder.path, remove = getmetatable(folder).__close }

  function self.path(name)
    return folder.path .. "/" .. name
  end

  function self.write(name, bytes)
    program.write_file(self.path(name), bytes)
    return self.path(name)
  end

  function self.load(name, bytes, options)
    return sgbl.load(self.write(name, bytes), options)
  end

  -- The bytes of the file that saving gives.
  function self.saved(name, value, options)
    sgbl.save(self.path(name), value, options)
    return program.read_file(self.path(name))
  end

  function self.round_trip(name, value, options)
    sgbl.save(self.path(name), value, options)
    return sgbl.load(self.path(name))
  end

  function self.refuses(text, name, bytes, options)
    files.assert_fails(text, self.load, name, bytes, options)
  end

  return setmetatable(self, getmetatable(folder))
end

return files
