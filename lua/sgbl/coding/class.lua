---What a table's columns mean, kept so that other rows can be read in the same way.
local check = require("sgbl.check")
local deep_copy = require("sgbl.base.deep_copy")
local indicators = require("sgbl.coding.indicators")
local labels = require("sgbl.array.labels")
local match = require("sgbl.coding.match")
local strict = require("sgbl.base.strict")

---The columns that a model was fitted to. `sgbl.save` stores it.
---@class sgbl.Coding
---@field cols integer how many there are
---@field names? string[] in the order of the fit; nil if only their places tell them apart
---@field levels table<string, string[]> by name, the texts of each column of text
---@field target? sgbl.Coding of the column to predict
---@field width? integer the columns of the whole table, if it had no header
---@field reading? table how its file was read, for the option `like` of `sgbl.load`
local Coding = { __name = "sgbl.Coding", __kind = "coding" }
Coding.__index = Coding
strict.guard(Coding)

local class = { rule = check.instance_of(Coding) }

---@return string
function Coding:__tostring()
  local texts = 0
  for _ in pairs(check.argument("tostring", "self", self, class.rule).levels) do
    texts = texts + 1
  end
  local target = self.target and ("; target %s"):format(check.describe(self.target.names[1])) or ""
  local plural = self.cols == 1 and "" or "s"
  return ("sgbl.Coding: %d column%s, %d of text%s"):format(self.cols, plural, texts, target)
end

---@class sgbl.MatchOptions
---@field unseen? "error"|"missing" what becomes of a text that the fit never saw (default "error")

local MATCH_RULES = { unseen = { check.one_of("error", "missing"), default = "error" } }

---The coding's columns of other rows, in its order and with its codes. Columns are found by name,
---and levels by their text. Rows without names are taken in order, and their numbers as codes.
---```lua
---local coding = sgbl.coding({ age = { 31, 58 }, town = { "Bergen", "Lund" } })
---print(coding:match({ { town = "Lund", age = 45, id = 7 } }))
---```
---@param rows sgbl.Array|table an array, a list of rows or records, or a table of columns
---@param options? sgbl.MatchOptions
---@return sgbl.Array
function Coding:match(rows, options)
  local caller = "Coding:match"
  check.argument(caller, "self", self, class.rule)
  local unseen = check.options(caller, options, MATCH_RULES).unseen
  return match.rows(caller, self, rows, { allows_unseen = unseen == "missing" }):copy()
end

---@class sgbl.IndicatorOptions
---@field baseline? "none"|"all"|"later" the columns of text whose first level gets no indicator;
---"later" is all but the first of them (default "none")

local INDICATOR_RULES = { baseline = { check.one_of("none", "all", "later"), default = "none" } }

---Matches the rows, then turns each column of text into one of 0 and 1 for each level, named as
---"town=Lund". The result is sparse if that makes it over 100 times as wide.
---```lua
---local people = { age = { 31, 58 }, town = { "Bergen", "Lund" } }
---print(sgbl.coding(people):indicators(people, { baseline = "all" }))
---```
---@param rows sgbl.Array|table as for `match`, with no text missing
---@param options? sgbl.IndicatorOptions
---@return sgbl.Array
function Coding:indicators(rows, options)
  local caller = "Coding:indicators"
  check.argument(caller, "self", self, class.rule)
  local baseline = check.options(caller, options, INDICATOR_RULES).baseline
  return indicators.of(caller, self, match.rows(caller, self, rows), baseline):copy()
end

---The fields, as a plain table.
---```lua
---print(sgbl.coding({ town = { "Bergen", "Lund" } }):state().levels.town[2])
---```
---@return table
function Coding:state()
  check.argument("Coding:state", "self", self, class.rule)
  return deep_copy({
    cols = self.cols,
    names = self.names,
    levels = self.levels,
    target = self.target and self.target:state(),
    width = self.width,
    reading = self.reading,
  })
end

local STORED = {
  cols = { check.size, required = true },
  names = { check.strings },
  levels = { check.table, default = {} },
  target = { check.table },
  width = { check.size },
  reading = { check.table },
}

---@param caller string
---@param state any
---@return sgbl.Coding
function class.from_state(caller, state)
  check.argument(caller, "the coding", state, check.table)
  local coding = deep_copy(check.options(caller, state, STORED))
  for name, levels in pairs(coding.levels) do
    check.argument(caller, "the levels of " .. check.describe(name), levels, check.strings)
  end
  coding.target = coding.target and class.from_state(caller, coding.target)
  local needs_names = next(coding.levels)
  local has_bad_target = coding.target and #(coding.target.names or {}) ~= 1
  if (coding.names or needs_names) and #(coding.names or {}) ~= coding.cols or has_bad_target then
    check.fail(caller, "the parts of the stored coding do not fit together")
  end
  return setmetatable(coding, Coding)
end

---The coding of all the columns of an array.
---@param X sgbl.Array
---@return sgbl.Coding
function class.of(X)
  local own = labels.copy({ names = labels.of(X).names, levels = labels.of(X).levels })
  return setmetatable({
    cols = X.cols,
    names = own.names,
    levels = own.levels or {},
    width = not match.is_header(own.names) and X.cols or nil,
    reading = X.reading,
  }, Coding)
end

return class
