-- Files in a folder that is removed at the end. scripts/fuzz keeps that folder in memory.
local fs = require("sgbl.native.fs")

local folder = fs.temporary_directory()

local scratch = setmetatable({}, {
  __gc = function()
    for _, name in ipairs(fs.list(folder)) do
      os.remove(folder .. "/" .. name)
    end
    os.remove(folder)
  end,
})

function scratch.path(name)
  return folder .. "/" .. name
end

function scratch.write(name, bytes)
  local file <close> = assert(io.open(scratch.path(name), "wb"))
  assert(file:write(bytes))
  return scratch.path(name)
end

function scratch.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

-- The bytes that sgbl.save writes.
function scratch.saved(name, value, options)
  sgbl.save(scratch.path(name), value, options)
  return scratch.read(scratch.path(name))
end

function scratch.reloaded(name, value, load_options)
  sgbl.save(scratch.path(name), value)
  return sgbl.load(scratch.path(name), load_options)
end

return scratch
