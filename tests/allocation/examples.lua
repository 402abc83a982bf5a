-- The code in which allocations are made to fail, as a list of { name, statements }.
local catalog = require("sgbl.help.catalog")
local keep_locals = require("sgbl.prompt.locals")
local lfs = require("lfs")
local markdown = require("support.manual.markdown")
local program = require("support.program")

-- A <close> variable keeps the rest of its block with it.
local function add_statements(statements, code)
  local pending = ""
  for line in (keep_locals(code) .. "\n"):gmatch("(.-\n)") do
    pending = pending .. line
    if load(pending) and not pending:find("<close>", 1, true) then
      table.insert(statements, (pending:match("^%s*(%S.-)%s*$")))
      pending = ""
    end
  end
  table.insert(statements, pending ~= "" and pending or nil)
  return statements
end

local function add_manual(list, folder)
  local pages = {}
  for name in lfs.dir(folder) do
    table.insert(pages, (name:match("^.*%.md$")))
  end
  table.sort(pages)
  for _, page in ipairs(pages) do
    local statements = {}
    for _, block in ipairs(markdown.split(program.read_file(folder .. "/" .. page))) do
      if block.language == "lua" and not block.file then
        add_statements(statements, block.code)
      end
    end
    table.insert(list, { name = "docs/" .. page, statements = statements })
  end
end

return function(root, options)
  if options.code then
    return { { name = "the code", statements = add_statements({}, options.code) } }
  end
  local list = {}
  for _, case in ipairs(require("allocation.cases")) do
    table.insert(list, { name = "case " .. case[1], statements = add_statements({}, case[2]) })
  end
  for _, topic in ipairs(catalog.topics) do
    for _, code in ipairs(topic.comment and topic.comment.examples or {}) do
      table.insert(list, { name = topic.name, statements = add_statements({}, code) })
    end
  end
  if options.manual then
    add_manual(list, root .. "/docs")
  end
  return list
end
