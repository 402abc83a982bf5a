---Progress bars on stderr. All open bars share one line, so nothing has to be scrolled or undone.
local check = require("sgbl.check")
local notebook = require("sgbl.notebook")
local runtime = require("sgbl.native.runtime")
local strict = require("sgbl.base.strict")

local clock = runtime.clock

local IS_SHOWN = runtime.is_terminal(2) and os.getenv("TERM") ~= "dumb"
local SHARES_TERMINAL = IS_SHOWN and runtime.is_terminal(1)
local FIRST_DRAW_SECONDS, REDRAW_SECONDS, BAR_WIDTH = 0.3, 0.1, 20
local CLEAR, WRAP_OFF, WRAP_ON = "\27[K", "\27[?7l", "\27[?7h"

---@class sgbl.ProgressOptions
---@field label? string text before the bar (default none)
---@field done? integer work that was done before, as in a resumed run (default 0)

local RULES = { label = { check.string, default = "" }, done = { check.size, default = 0 } }

---A progress bar. It closes by itself at its total, and as a `<close>` variable.
---@class sgbl.Progress
---@field total? integer
---@field done number
---@field label string
---@field note? string text after the bar, which may be set at any time
---@field package parent? sgbl.Progress the bar that was open when this one was made
---@field package first number
---@field package started number
---@field package is_closed? boolean
local Progress = { __name = "sgbl.Progress" }
Progress.__index = Progress
strict.guard(Progress)

local is_progress = check.instance_of(Progress)

---Weak, so that a bar which an error left open does not head every later one.
---@type { innermost: sgbl.Progress? }
local open = setmetatable({}, { __mode = "v" })
local next_draw, is_drawn, place = 0, false, 0

---@param seconds number
---@return string
local function duration(seconds)
  local whole = math.ceil(math.min(seconds, 1e9))
  if whole >= 3600 then
    return ("%d:%02d:%02d"):format(whole // 3600, whole // 60 % 60, whole % 60)
  end
  return ("%d:%02d"):format(whole // 60, whole % 60)
end

---@param bar sgbl.Progress
---@return string
local function count_of(bar)
  return ("%.0f%s"):format(bar.done, bar.total and "/" .. bar.total or "")
end

---@param bar? sgbl.Progress
---@return sgbl.Progress?
local function nearest_open(bar)
  while bar and bar.is_closed do
    bar = bar.parent
  end
  return bar
end

---@return string
function Progress:__tostring()
  local parts = { self.label ~= "" and self.label or nil }
  if self.total then
    local share = self.total > 0 and math.min(self.done / self.total, 1) or 1
    local filled = math.floor(share * BAR_WIDTH)
    parts[#parts + 1] = "[" .. ("#"):rep(filled) .. ("-"):rep(BAR_WIDTH - filled) .. "]"
  end
  parts[#parts + 1] = count_of(self)
  local rate = (self.done - self.first) / (clock() - self.started)
  if rate > 0 then
    parts[#parts + 1] = rate >= 1 and (rate >= 100 and "%.0f/s" or "%.1f/s"):format(rate)
      or ("%.1f s each"):format(1 / rate)
    if self.total and self.done < self.total then
      parts[#parts + 1] = duration((self.total - self.done) / rate) .. " left"
    end
  end
  parts[#parts + 1] = self.note and tostring(self.note)
  return table.concat(parts, "  ")
end

---@param bar sgbl.Progress
local function draw(bar)
  local line, outer = tostring(bar), nearest_open(bar.parent)
  while outer do
    local label = outer.label ~= "" and outer.label .. " " or ""
    line = label .. count_of(outer) .. " | " .. line
    outer = nearest_open(outer.parent)
  end
  line = runtime.printable((line:gsub("%c", " ")))
  if notebook.show then
    place, is_drawn = is_drawn and place or notebook.new_place(), true
    notebook.show({ text = line }, place)
    return
  end
  io.stderr:write("\r" .. WRAP_OFF .. line .. CLEAR .. WRAP_ON .. "\r")
  -- This waits in the buffer of stdout, so that the user's next print wipes the bar first.
  if SHARES_TERMINAL then
    io.stdout:write(CLEAR)
  end
  is_drawn = true
end

---Records progress, and redraws at most ten times a second.
---```lua
---local bar = sgbl.progress(10)
---bar:update() -- one more
---bar:update(10)
---```
---@param done? number the work done in all (default: one more than before)
function Progress:update(done)
  if getmetatable(self) ~= Progress then
    check.argument("Progress:update", "self", self, is_progress)
  elseif done == nil then
    done = math.max(self.done, self.done + 1) -- the largest integer would wrap around
  elseif math.type(done) ~= "integer" or done < 0 then
    check.argument("Progress:update", "done", done, check.nonnegative)
  end
  self.done = done --[[@as number]]
  if self.total and self.done >= self.total then
    self:close()
  elseif (IS_SHOWN or notebook.show) and not self.is_closed then
    local now = clock()
    if now >= next_draw then
      next_draw = now + REDRAW_SECONDS
      draw(self)
    end
  end
end

---Wipes the bar from the terminal.
---```lua
---sgbl.progress(10):close()
---```
function Progress:close()
  check.argument("Progress:close", "self", self, is_progress)
  if self.is_closed then
    return
  end
  self.is_closed = true
  local bar = open.innermost
  while bar and bar ~= self do
    bar = bar.parent
  end
  -- Bars that were opened inside this one and forgotten go with it.
  open.innermost = nearest_open(bar or open.innermost)
  if is_drawn and open.innermost then
    draw(open.innermost)
  elseif is_drawn and notebook.show then
    is_drawn = false
    notebook.show({}, place)
  elseif is_drawn then
    io.stderr:write("\r" .. CLEAR)
    is_drawn = false
  end
end

Progress.__close = Progress.close

---@class sgbl
local sgbl = {}

---A progress bar with the rate and the time left. It shows only on a terminal or in a notebook,
---and only when the work lasts.
---A bar made while another is open shows after it, on the same line.
---```lua
---local bar <close> = sgbl.progress(1000, { label = "training" })
---for i = 1, 1000 do
---  bar.note = "loss 0.25"
---  bar:update(i)
---end
---```
---@param total? integer nil if it is not known
---@param options? sgbl.ProgressOptions
---@return sgbl.Progress
function sgbl.progress(total, options)
  local bar = check.options("sgbl.progress", options, RULES)
  bar.total = total ~= nil and check.argument("sgbl.progress", "total", total, check.size) or nil
  bar.first, bar.started, bar.parent = bar.done, clock(), nearest_open(open.innermost)
  if not bar.parent then
    next_draw = bar.started + FIRST_DRAW_SECONDS
    is_drawn = is_drawn and not notebook.show -- one that an error left open stays in its cell
  end
  open.innermost = setmetatable(bar, Progress)
  return bar
end

return sgbl
