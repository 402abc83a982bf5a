-- An input that starts as a zip or gzip file is taken as it is. Any other is a list of entries,
-- which get the right lengths and checksums, so that changes reach the readers inside.
local checksum = require("sgbl.native.checksum")
local oracle = require("fuzz.oracle")
local scratch = require("fuzz.scratch")

local ENTRY = "\f\f"

local function zip(list)
  local entries, directory, count = "", "", 0
  for name, bytes in (list .. ENTRY):gmatch("([^\n]*)\n(.-)" .. ENTRY) do
    local facts = string.pack("<I2I8I4I4I4I2I2", 20, 0, checksum(bytes), #bytes, #bytes, #name, 0)
    directory = directory .. "PK\1\2\20\0" .. facts .. string.pack("<I10I4", 0, #entries) .. name
    entries = entries .. "PK\3\4" .. facts .. name .. bytes
    count = count + 1
  end
  local ending = string.pack("<I4I2I2I4I4I2", 0, count, count, #directory, #entries, 0)
  return entries .. directory .. "PK\5\6" .. ending
end

local function entry(name, value)
  return ENTRY .. name .. ".npy\n" .. scratch.saved("seed.npy", value)
end

local META =
  'meta.json\n{"container":1,"sgbl_version":"0.1.0","kind":"table","format":1,"state":%s}'

local target = {}

-- stylua: ignore
target.words = require("fuzz.words")({
  ENTRY, '"$":', '"array"', '"sparse"', '"object"', '"map"', '"labels":', '"row_names":', "null",
  "[]", "{}", "|b1", "<U3", "()",
})

function target.seeds()
  local labels = '"labels":{"names":["k"],"levels":{"k":["x"]},"row_names":["r"]}'
  local sparse = '{"$":"sparse","cols":2,"data":"a","indices":"b","indptr":"c"}'
  local state = { x = sgbl.zeros(2, 2):to("bits"), rng = sgbl.rng(1) }
  return {
    entry("a", { 1, 2 }):sub(#ENTRY + 1) .. entry("b/c", { { 1 } }),
    META:format('{"x":{"$":"array","entry":"a",' .. labels .. "}}") .. entry("a", { { 1 } }),
    META:format("[" .. sparse .. "]") .. entry("a", { 5 }) .. entry("b", { 1 }) .. entry(
      "c",
      { 0, 1 }
    ),
    META:format('{"$":"map","pairs":[[{"$":"bytes","hex":"ff"},{"$":"number","value":"nan"}]]}'),
    scratch.saved("seed.npz", state),
    scratch.saved("seed.npz", state, { compress = true }),
    scratch.saved("seed.npz.gz", state),
  }
end

function target.run(bytes)
  local is_whole = bytes:find("^PK") or bytes:find("^\x1f\x8b")
  local path = scratch.write("input.npz", is_whole and bytes or zip(bytes))
  local value = oracle.attempt(path, sgbl.load, path, { format = "npz" })
  local again = scratch.path("again.npz")
  if value and oracle.is_small(value) and pcall(sgbl.save, again, value) then
    oracle.expect_same(value, sgbl.load(again))
  end
end

return target
