---The search behind `apropos`.
local catalog = require("sgbl.help.catalog")
local outline = require("sgbl.help.outline")
local text = require("sgbl.help.text")

---@param haystack string
---@param words string
---@return boolean
local function has_all(haystack, words)
  haystack = haystack:lower()
  for word in words:lower():gmatch("%S+") do
    if not haystack:find(word, 1, true) then
      return false
    end
  end
  return true
end

---@param topic sgbl.help.Topic
---@return string
local function searchable_text(topic)
  local parts = { topic.name, topic.comment and topic.comment.text }
  for _, section in ipairs(outline.sections(topic)) do
    for _, item in ipairs(section.items) do
      table.insert(parts, item.name .. " " .. item.text)
    end
  end
  return table.concat(parts, " ")
end

---Lists the matching topics, those that match by name first.
---@param words string
---@return string
return function(words)
  local by_name, by_text = {}, {}
  for _, topic in ipairs(catalog.topics) do
    if has_all(topic.name, words) then
      table.insert(by_name, topic)
    elseif has_all(searchable_text(topic), words) then
      table.insert(by_text, topic)
    end
  end
  local matches = table.move(by_text, 1, #by_text, #by_name + 1, by_name)
  return #matches > 0 and text.list(matches) or ("nothing matches %q"):format(words)
end
