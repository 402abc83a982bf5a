-- Writes docs/reference.md and docs/reference/ from the doc comments that sgbl was built with.
-- It is a tool for maintainers, and is not installed.
local catalog = require("sgbl.help.catalog")
local flags = require("lib.flags")
local fs = require("sgbl.native.fs")
local outline = require("sgbl.help.outline")

local NOTICE = "<!-- Written by scripts/reference.lua from the doc comments in lua/. -->"
local docs = flags.parse("reference", "Rewrites the reference pages from the doc comments.", {
  { "docs", flags.DIR, "The folder for reference.md and reference/.", default = "docs" },
}).docs

---@param cells string[]
---@return string
local function row(cells)
  local escaped = {}
  for position, cell in ipairs(cells) do
    escaped[position] = cell:gsub("|", "\\|")
  end
  return "| " .. table.concat(escaped, " | ") .. " |"
end

---@param section sgbl.help.Section
---@return string
local function section_table(section)
  local lines = { row({ section.title, "" }), "|---|---|" }
  for _, item in ipairs(section.items) do
    table.insert(lines, row({ "`" .. outline.label(item) .. "`", item.text }))
  end
  return table.concat(lines, "\n")
end

---@param parts string[] to add to
---@param level string such as "##"
---@param topic sgbl.help.Topic
local function add_topic(parts, level, topic)
  table.insert(parts, level .. " " .. outline.heading(topic))
  table.insert(parts, topic.comment and topic.comment.text)
  for _, section in ipairs(outline.sections(topic)) do
    table.insert(parts, section_table(section))
  end
  for _, example in ipairs(topic.comment and topic.comment.examples or {}) do
    table.insert(parts, "```lua\n" .. example .. "\n```")
  end
end

local is_written = {}

---@param name string
---@param parts string[]
local function write_page(name, parts)
  local path = ("%s/%s.md"):format(docs, name)
  fs.write_atomically(path, NOTICE .. "\n\n" .. table.concat(parts, "\n\n") .. "\n")
  is_written[path] = true
end

fs.make_directories(docs .. "/reference")
local contents = { module = { "| Module | |\n|---|---|" }, class = { "| Class | |\n|---|---|" } }
for _, topic in ipairs(catalog.topics) do
  if contents[topic.kind] then
    local parts = {}
    add_topic(parts, "#", topic)
    for _, member in ipairs(outline.members(topic)) do
      if member.kind == "function" then
        add_topic(parts, "##", member)
      end
    end
    write_page("reference/" .. topic.name, parts)
    local link = ("[%s](reference/%s.md)"):format(topic.name, topic.name)
    table.insert(contents[topic.kind], row({ link, outline.summary(topic) }))
  end
end
write_page("reference", {
  "# Reference",
  "Every public function, with its options and an example. `?name` shows the same at the prompt.",
  table.concat(contents.module, "\n"),
  table.concat(contents.class, "\n"),
})

-- Stale pages go last, so that a failure above loses nothing.
for _, name in ipairs(fs.list(docs .. "/reference")) do
  local path = docs .. "/reference/" .. name
  if name:find("%.md$") and not is_written[path] then
    assert(os.remove(path))
  end
end
