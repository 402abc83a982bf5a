---NumPy's archive of arrays. With a meta.json it holds any state or stored object.
local check = require("sgbl.check")
local errors = require("sgbl.errors")
local json = require("sgbl.native.json")
local log = require("sgbl.log")
local native = require("sgbl.native.numpy")
local pack = require("sgbl.files.pack")
local unpack = require("sgbl.files.unpack")
local values = require("sgbl.files.values")

---@type sgbl.Format
local npz = {
  patterns = { "%.npz$" },
  load_options = { max_bytes = { check.count }, keep_axes = values.keep_axes_option },
  save_options = { compress = { check.boolean } },
}

---@param path string
---@param options { max_bytes: integer?, keep_axes: boolean? }
---@return any
function npz.load(path, options)
  local arrays, skipped, meta = native.read_npz(path, options.max_bytes, options.keep_axes)
  if meta ~= nil then
    return unpack(path, meta, arrays)
  end
  for _, message in pairs(skipped) do
    if next(arrays) == nil then
      errors.raise("format", "sgbl.load", "%s", message)
    end
    log.warn({}, "left out %s", message)
  end
  return arrays
end

---@param path string
---@param value any
---@param options { compress: boolean? }
function npz.save(path, value, options)
  local meta, entries = pack(value)
  entries[#entries + 1] = { "meta.json", json.encode(meta, true) .. "\n" }
  native.write_npz(path, entries, options.compress)
end

return npz
