---What the formats FASTA and A2M share.
local alphabets = require("sgbl.sequences.alphabets")
local check = require("sgbl.check")
local coding = require("sgbl.sequences.coding")
local fs = require("sgbl.native.fs")
local native = require("sgbl.native.sequences")

local CALLER = "sgbl.save"

---@param path string
---@param value any
---@param options { alphabet: string?, names: string[]? }
local function save(path, value, options)
  local codes = coding.as_matrix(CALLER, value, options.alphabet)
  if codes.rows == 0 or codes.cols == 0 then
    check.fail(CALLER, "there are no sequences to write")
  end
  local names = options.names or codes.row_names
  if names and #names ~= codes.rows then
    check.fail(CALLER, "there are %d names for %d sequences", #names, codes.rows)
  end
  local records = coding.decode(CALLER, codes, options.alphabet)
  for row, sequence in ipairs(records) do
    local name = names and tostring(names[row]):gsub("[\0\r\n]", " ") or "sequence_" .. row
    records[row] = ">" .. name .. "\n" .. sequence .. "\n"
  end
  fs.write_atomically(path, table.concat(records))
end

---@param patterns string[]
---@param drop_insertions boolean whether lower case and dots are left out
---@return sgbl.Format
return function(patterns, drop_insertions)
  return {
    patterns = patterns,
    load_options = coding.encode_rules,
    save_options = { alphabet = { alphabets.rule }, names = { check.table } },
    save = save,
    load = function(path, options)
      local letters, length, names = native.read(path, drop_insertions)
      local text = { letters = letters, length = length, names = names, origin = path .. ": " }
      return coding.encode("sgbl.load", text, options)
    end,
  }
end
