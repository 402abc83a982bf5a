---From letters to codes and back, for files and for strings alike.
local alphabets = require("sgbl.sequences.alphabets")
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local log = require("sgbl.log")
local native = require("sgbl.native.sequences")

local coding = {}

---@class sgbl.EncodeOptions
---@field alphabet? string "protein", "dna", "rna" or the letters in order (default: detected)
---@field unknown? "gap"|"drop"|"error" for a sequence with a letter such as X (default "gap")

coding.encode_rules = {
  alphabet = { alphabets.rule },
  unknown = { check.one_of("gap", "drop", "error"), default = "gap" },
}

---@class (private) sgbl.AlignedText
---@field letters string all rows, one after another
---@field length integer
---@field names? string[]
---@field origin string what a message starts with, such as "family.fasta: "

---@param text sgbl.AlignedText
---@param character string
---@return string
local function first_place(text, character)
  local offset = text.letters:find(character, 1, true) - 1
  local row = offset // text.length + 1
  local name = text.names and (' ("%s")'):format(text.names[row]:sub(1, 60)) or ""
  local format = "%ssequence %d%s has %q in column %d"
  return format:format(text.origin, row, name, character, offset % text.length + 1)
end

---@param caller string
---@param text sgbl.AlignedText
---@param pattern string matches an unknown letter
---@return sgbl.AlignedText
local function without_unknown(caller, text, pattern)
  local kept, names, rows = {}, text.names and {}, #text.letters // text.length
  for row = 1, rows do
    local sequence = text.letters:sub((row - 1) * text.length + 1, row * text.length)
    if not sequence:find(pattern) then
      kept[#kept + 1] = sequence
      if names then
        names[#kept] = text.names[row]
      end
    end
  end
  if #kept == 0 then
    check.fail(caller, "%severy sequence has a letter outside the alphabet", text.origin)
  end
  local format = "%s: %sleft out %d of %d sequences for their unknown letters"
  log.info(format, caller, text.origin, rows - #kept, rows)
  return { letters = table.concat(kept), length = text.length, names = names, origin = text.origin }
end

---@param caller string
---@param text sgbl.AlignedText
---@param options sgbl.EncodeOptions checked
---@return sgbl.Array
function coding.encode(caller, text, options)
  local counts = native.count(text.letters)
  local alphabet = options.alphabet or alphabets.detect(counts)
  local codes = alphabets.codes(alphabet)
  local unknown, unknown_count = {}, 0
  for character, count in pairs(counts) do
    if not codes[character] then
      unknown[#unknown + 1], unknown_count = character, unknown_count + count
    end
  end
  table.sort(unknown)

  local is_refused = options.unknown == "error" or options.unknown == "gap" and not codes["-"]
  for _, character in ipairs(unknown) do
    if is_refused or not character:find("[A-Za-z*?]") then
      local place = first_place(text, character)
      check.fail(caller, '%s, which is not in the alphabet "%s"', place, alphabet)
    end
    codes[character] = codes["-"]
  end
  if #unknown > 0 and options.unknown == "drop" then
    text = without_unknown(caller, text, "[" .. table.concat(unknown) .. "]")
  elseif #unknown > 0 then
    local format = '%s: %sletters outside "%s" count as gaps: %s (%d of %d)'
    local listed = table.concat(unknown, " ")
    log.info(format, caller, text.origin, alphabet, listed, unknown_count, #text.letters)
  end

  local matrix = native.encode(text.letters, text.length, codes)
  alphabets.attach(matrix, alphabet, text.names)
  return matrix
end

---@param value any
---@return boolean
function coding.is_text(value)
  return type(value) == "string" or type(value) == "table" and type(value[1]) == "string"
end

---@param caller string
---@param strings string|string[]
---@return sgbl.AlignedText
function coding.join(caller, strings)
  local list = type(strings) == "table" and strings or { strings }
  for index = 1, #list do
    local sequence = check.argument(caller, "sequence " .. index, list[index], check.string)
    if sequence == "" then
      check.fail(caller, "sequence %d is empty", index)
    elseif #sequence ~= #list[1] then
      local format = "sequence %d has %d letters, but the first has %d, so they are not aligned"
      check.fail(caller, format, index, #sequence, #list[1])
    end
  end
  return { letters = table.concat(list), length = #list[1], origin = "" }
end

local is_sequences = check.rule("a matrix of codes or a list of strings", function(value)
  return coding.is_text(value) or check.array.accepts(value)
end)

---Strings, or codes in any form, as a matrix with one sequence a row.
---@param caller string
---@param value any
---@param alphabet? string for strings
---@return sgbl.Array matrix
---@return boolean is_single whether the value was one string or one vector
function coding.as_matrix(caller, value, alphabet)
  check.argument(caller, "sequences", value, is_sequences)
  if coding.is_text(value) then
    local options = { alphabet = alphabet, unknown = "gap" }
    return coding.encode(caller, coding.join(caller, value), options), type(value) == "string"
  end
  local is_array = check.is_array(value)
  if is_array and value.is_vector or not is_array and type(value[1]) == "number" then
    local matrix, attached = arrays.matrix({ value }), alphabets.attached(value)
    if attached then
      alphabets.attach(matrix, attached)
    end
    return matrix, true
  end
  return is_array and value or arrays.matrix(value), false
end

---@param caller string
---@param codes sgbl.Array a matrix
---@param alphabet? string
---@return string[]
function coding.decode(caller, codes, alphabet)
  alphabet = alphabet or alphabets.attached(codes)
  if not alphabet then
    -- Only codes that no nucleotide has tell the alphabet.
    if native.decode(codes, alphabets.named.dna) and codes.rows > 0 then
      check.fail(caller, 'these codes carry no alphabet; give alphabet = "protein", "dna" or "rna"')
    end
    alphabet = alphabets.named.protein
  end
  local strings, problem = native.decode(codes, alphabet)
  if not strings then
    check.fail(caller, "%s", problem)
  end
  return strings
end

return coding
