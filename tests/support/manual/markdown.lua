-- The little of Markdown that the tests of the manual need.
local markdown = {}

-- Returns the fenced blocks and the text around them. A block has its `code`, the `line` where that
-- starts, and from the opening fence a `language`, a `file` (file=NAME) and other words as `marks`.
function markdown.split(text)
  local blocks, prose, open, number = {}, {}, nil, 0
  for line in (text .. "\n"):gmatch("(.-)\n") do
    number = number + 1
    local indent, fence, words = line:match("^(%s*)(```+)([^`]*)$")
    if not fence then
      indent, fence, words = line:match("^(%s*)(~~~+)(.*)$")
    end
    if fence and not open then
      open = { fence = fence, indent = #indent, line = number + 1, is_open = true }
      open.language, open.file = words:match("^%S*"), words:match(" file=(%S+)")
      open.marks = words:gsub("^%S*", ""):gsub(" file=%S+", ""):match("^%s*(.-)%s*$")
      table.insert(blocks, open)
    elseif open and fence == open.fence and words == "" then
      open.code, open.is_open = table.concat(open, "\n"), false
      open = nil
    elseif open then
      table.insert(open, line:sub(open.indent + 1))
    else
      table.insert(prose, line)
    end
  end
  return blocks, table.concat(prose, "\n")
end

-- The targets of the links and pictures.
function markdown.links(text)
  local _, prose = markdown.split(text)
  local targets = {}
  for target in prose:gsub("`[^`\n]*`", "code"):gmatch("%]%(([^)%s]*)%)") do
    table.insert(targets, target)
  end
  return targets
end

-- The set of the headings' anchors, as GitHub makes them.
function markdown.anchors(text)
  local _, prose = markdown.split(text)
  local anchors = {}
  for heading in ("\n" .. prose):gmatch("\n#+ ([^\n]+)") do
    anchors[heading:lower():gsub("[^%w\128-\255 _-]", ""):gsub(" ", "-")] = true
  end
  return anchors
end

return markdown
