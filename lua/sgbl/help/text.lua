---Lays help out for a terminal.
local catalog = require("sgbl.help.catalog")
local outline = require("sgbl.help.outline")

local text = {}

local WIDTH = 100
local WIDEST_LABEL = 36

---Two columns, the second wrapped.
---@param rows string[][]
---@return string
local function columns(rows)
  local label_width = 0
  for _, row in ipairs(rows) do
    if #row[1] <= WIDEST_LABEL then
      label_width = math.max(label_width, #row[1])
    end
  end
  local margin, lines = (" "):rep(label_width + 3), {}
  for _, row in ipairs(rows) do
    local line = "  " .. row[1] .. margin:sub(#row[1] + 3)
    for word in row[2]:gmatch("%S+") do
      local label_overflows = line == "  " .. row[1]
      if label_overflows or #line + 1 + #word > WIDTH then
        table.insert(lines, line)
        line = margin
      end
      line = line .. " " .. word
    end
    table.insert(lines, (line:gsub(" +$", "")))
  end
  return table.concat(lines, "\n")
end

---One line or so for each topic.
---@param topics sgbl.help.Topic[]
---@return string
function text.list(topics)
  local rows = {}
  for _, topic in ipairs(topics) do
    table.insert(rows, { topic.name, outline.summary(topic) })
  end
  return columns(rows)
end

---@param topic sgbl.help.Topic
---@return string
function text.page(topic)
  local parts = { outline.heading(topic) }
  if topic.comment and topic.comment.text ~= "" then
    table.insert(parts, topic.comment.text)
  end
  for _, section in ipairs(outline.sections(topic)) do
    local rows = {}
    for _, item in ipairs(section.items) do
      table.insert(rows, { outline.label(item), item.text })
    end
    table.insert(parts, section.title .. ":\n" .. columns(rows))
  end
  local members = outline.members(topic)
  if #members > 0 then
    table.insert(parts, (topic.type and "Methods:\n" or "Contents:\n") .. text.list(members))
  end
  for _, example in ipairs(topic.comment and topic.comment.examples or {}) do
    table.insert(parts, "Example:\n  " .. example:gsub("\n", "\n  "))
  end
  return table.concat(parts, "\n\n")
end

local PROMPT_GUIDE = {
  { "?name", "help on a function, module, class or variable: ?load, ?rbm.new, ?Array" },
  { "??word", 'search the help, as apropos("word") does' },
  { "ans", "the last value; a closing ; keeps it from being printed" },
  { "who()", "list your variables" },
  { "time(f, ...)", "call f and say how long it took" },
  { 'dofile("job.lua")', "run a file" },
  { "!command", "run a shell command" },
  { "Tab, Ctrl-R", "complete a name or a path; search the history" },
  { "Ctrl-C, Ctrl-D", "stop what is running; leave" },
}

---What `help()` shows.
---@return string
function text.overview()
  local modules, functions, classes = {}, {}, {}
  for _, member in ipairs(catalog.by_name.sgbl.members) do
    if member.kind == "module" then
      table.insert(modules, member)
    else
      table.insert(functions, member.name:match("[%w_]+$"))
    end
  end
  for _, topic in ipairs(catalog.topics) do
    if topic.kind == "class" then
      table.insert(classes, topic.name)
    end
  end
  return table.concat({
    "Modules:\n" .. text.list(modules),
    "Functions of sgbl:\n" .. columns({ { "", table.concat(functions, " ") } }),
    "Classes:\n" .. columns({ { "", table.concat(classes, " ") } }),
    "At the prompt:\n" .. columns(PROMPT_GUIDE),
  }, "\n\n")
end

return text
