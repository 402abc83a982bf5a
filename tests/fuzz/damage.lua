-- Makes sound archives with unsound contents. Changing an archive's bytes would seldom get past its
-- checksums and JSON's syntax, so an input is a list of edits to what a fixture holds.
local check = require("sgbl.check")
local json = require("sgbl.native.json")
local numpy = require("sgbl.native.numpy")
local sorted_keys = require("sgbl.base.sorted_keys")

local damage = {}

-- A place in the tree, an action and its operand.
local EDIT, MOST_EDITS = "<I2BB", 6

local function tagged(array)
  return { ["$"] = "array", entry = array }
end

local NUMBERS =
  { 0, 1, -1, 2, 0.5, 3, 1e-300, 1e308, 2147483647, 1 << 31, 1 << 53, math.mininteger }
local ELEMENTS = table.move(NUMBERS, 1, #NUMBERS, 4, { 0 / 0, math.huge, -math.huge })

local VALUES = table.move(NUMBERS, 1, #NUMBERS, 1, {})
for _, value in ipairs({
  true,
  false,
  "",
  "text",
  "%s[1",
  {},
  { 1, 2 },
  { "a", "a" },
  { {} },
  { key = 1 },
  { ["$"] = "number", value = "nan" },
  { ["$"] = "number", value = "inf" },
  tagged(sgbl.zeros(0)),
  tagged(sgbl.ones(1)),
  tagged(sgbl.ones(2)),
  tagged(sgbl.eye(2)),
}) do
  VALUES[#VALUES + 1] = value
end

local function pick(list, number)
  return list[number % #list + 1]
end

local function keys_of(node)
  local keys = sorted_keys(node)
  for place = 1, #node do
    keys[#keys + 1] = place
  end
  return keys
end

-- A copy of a tree, with `convert(leaf, parent)` for each leaf.
local function mapped(node, convert, parent)
  if type(node) ~= "table" then
    return convert(node, parent)
  end
  local copy = {}
  for _, key in ipairs(keys_of(node)) do
    copy[key] = mapped(node[key], convert, node)
  end
  return copy
end

local function copied(node)
  return mapped(node, function(leaf)
    return leaf
  end)
end

-- Every `{ parent, key }` of a tree. Of a long list, the first few stand for the rest.
local function places_in(node, places)
  for _, key in ipairs(keys_of(node)) do
    if type(key) == "string" or key <= 4 then
      places[#places + 1] = { node, key }
      if type(node[key]) == "table" then
        places_in(node[key], places)
      end
    end
  end
  return places
end

-- stylua: ignore
local RESHAPINGS = {
  function(A) return A:slice(2) end,
  function(A) return sgbl.concat({ A, A }) end,
  function(A) return sgbl.concat({ A, A }, { over = "columns" }) end,
  function(A) return sgbl.zeros(0, A.cols) end,
  function(A) return sgbl.zeros(A.rows, 0) end,
  function(A) return A:t():copy() end,
  function(A) return A:flatten() end,
  function(A) return A:to("float") end,
  function(A) return A:to("double") end,
  function(A) return A:ne(0):to("bits") end,
}

local function changed_array(array, action, operand)
  if action % 2 == 0 then
    return pick(RESHAPINGS, operand)(array)
  end
  local copy, element = array:copy(), pick(ELEMENTS, operand)
  if action // 2 % 2 == 0 then
    return copy:fill(element)
  end
  copy:flatten()[action // 4 % (copy.rows * copy.cols) + 1] = element
  return copy
end

local function changed(value, action, operand)
  if check.is_array(value) then
    local is_possible, array = pcall(changed_array, value, action, operand)
    return is_possible and array or value
  elseif type(value) == "number" then
    return value + operand % 9 - 4
  elseif type(value) == "table" then
    value[#value + 1] = copied(value[#value])
    return value
  end
  return value == false
end

local function edit(tree, place, action, operand)
  local places = places_in(tree, {})
  if #places == 0 then
    return
  end
  local parent, key = table.unpack(pick(places, place))
  if action % 8 == 0 and type(key) == "number" then
    table.remove(parent, key)
  elseif action % 8 == 0 then
    parent[key] = nil
  elseif action % 8 <= 3 then
    parent[key] = copied(pick(VALUES, operand))
  elseif action % 8 == 4 then
    local other_parent, other_key = table.unpack(pick(places, place + operand - 128))
    parent[key] = copied(other_parent[other_key])
  else
    parent[key] = changed(parent[key], action // 8, operand)
  end
end

-- What meta.json says, with the arrays in place of their names.
local function read_tree(path)
  local arrays, _, meta = numpy.read_npz(path)
  return mapped(meta, function(leaf, parent)
    return parent["$"] and parent["$"] ~= leaf and parent["$"] ~= "object" and arrays[leaf] or leaf
  end)
end

local function write_tree(path, tree)
  local entries = {}
  local meta = mapped(tree, function(leaf)
    if not check.is_array(leaf) then
      return leaf
    end
    entries[#entries + 1] = { #entries .. ".npy", leaf }
    return tostring(#entries - 1)
  end)
  entries[#entries + 1] = { "meta.json", json.encode(meta, true) }
  numpy.write_npz(path, entries)
end

-- Longer inputs would only thin out libFuzzer's changes.
damage.LONGEST_INPUT = 1 + MOST_EDITS * EDIT:packsize()

local trees = {}

local function write_edited(source, bytes, path)
  trees[source] = trees[source] or read_tree(source)
  local tree, size = copied(trees[source]), EDIT:packsize()
  for number = 1, math.min((#bytes - 1) // size, MOST_EDITS) do
    edit(tree.state, EDIT:unpack(bytes, 2 + (number - 1) * size))
  end
  write_tree(path, tree)
end

-- Writes the archive at `source` to `path` with the edits, which follow the first byte of `bytes`.
-- A coroutine that is older than fuzzer.c's counting of lines is spared the time that takes.
damage.write = coroutine.wrap(function(source, bytes, path)
  while true do
    write_edited(source, bytes, path)
    source, bytes, path = coroutine.yield()
  end
end)

-- A seed for each of so many fixtures, without edits and with one.
function damage.seeds(count)
  local seeds = {}
  for number = 0, count - 1 do
    seeds[#seeds + 1] = string.char(number)
    seeds[#seeds + 1] = string.char(number) .. EDIT:pack(number, 1, 0)
  end
  return seeds
end

return damage
