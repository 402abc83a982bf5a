-- sgbl tests/fuzz/prepare.lua TARGET FOLDER: writes the target's seeds to FOLDER/corpus and its
-- words to FOLDER/dictionary, and prints the most bytes that an input should have.
--
-- A target is a table with `run(bytes)`, `seeds()`, `words` and perhaps `longest_input`.
package.path = "tests/?.lua;" .. package.path
local fs = require("sgbl.native.fs")

local name, folder = ...
local target = require("fuzz.targets." .. name)

fs.make_directories(folder .. "/corpus")
for number, seed in ipairs(target.seeds()) do
  fs.write_atomically(("%s/corpus/seed-%d"):format(folder, number), seed)
end

local lines = { "# libFuzzer refuses an empty file.\n" }
for _, word in ipairs(target.words) do
  local escaped = word:gsub("%W", function(character)
    return ("\\x%02x"):format(character:byte())
  end)
  lines[#lines + 1] = '"' .. escaped .. '"\n'
end
fs.write_atomically(folder .. "/dictionary", table.concat(lines))
print(target.longest_input or 8192)
