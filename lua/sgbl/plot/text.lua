---Users' text on its way into gnuplot, where it must stay text.
local text = {}

local REPLACEMENT = utf8.char(0xFFFD)

---Backticks run a shell and @ expands a macro. They go in octal; the quote must not, because
---gnuplot reads a fourth digit after \042.
local ESCAPES = { ["\\"] = "\\\\", ['"'] = '\\"', ["\n"] = "\\n", ["`"] = "\\140", ["@"] = "\\100" }

---gnuplot 6 draws \U+221E as a symbol, however it is quoted, and its PNG even undoes an escaped
---backslash. A word joiner, which has no width, breaks the sequence up.
local JOINER = "\u{2060}"

---Valid UTF-8 with no control character but the newline: others would break an SVG file or
---command the terminal.
---@param raw string
---@return string
function text.printable(raw)
  local valid = raw:gsub("[\x80-\xFF][\x80-\xBF]*", function(bytes)
    local code = utf8.len(bytes) == 1 and utf8.codepoint(bytes)
    local is_printable = code and code >= 0xA0 and code ~= 0xFFFE and code ~= 0xFFFF
    return is_printable and bytes or REPLACEMENT
  end)
  return (valid:gsub("[\0-\9\11-\31\127]", " "))
end

---@param raw string
---@return string literal a gnuplot string
function text.quote(raw)
  local inert = text.printable(raw):gsub("\\U%+", "\\" .. JOINER .. "U+")
  return '"' .. inert:gsub('[\\"\n`@]', ESCAPES) .. '"'
end

---Takes out what `quote` put in, from a picture that is itself text.
---@param picture string
---@return string
function text.restore(picture)
  return (picture:gsub("\\" .. JOINER .. "U%+", "\\U+"))
end

---gnuplot takes the label of a tick as a format.
---@param raw string
---@return string literal
function text.quote_tick(raw)
  return text.quote((raw:gsub("%%", "%%%%")))
end

---@param raw? string
---@return integer width characters in the longest line
---@return integer height lines
function text.size(raw)
  local width, height = 0, 0
  for line in (raw and text.printable(raw) .. "\n" or ""):gmatch("([^\n]*)\n") do
    width, height = math.max(width, utf8.len(line) or #line), height + 1
  end
  return width, height
end

return text
