-- Every block of the README and the manual is run or checked, and every link leads somewhere.
-- For one page: build/sgbl tests/run.lua tests/spec/manual_spec.lua --filter sampling.md
local lfs = require("lfs")
local markdown = require("support.manual.markdown")
local problems_of = require("support.manual.blocks")
local program = require("support.program")

local function files_in(folder)
  local paths = {}
  for name in lfs.dir(folder) do
    paths[#paths + 1] = name:find("^[^.].*%.") and folder .. "/" .. name or nil
  end
  table.sort(paths)
  return paths
end

-- The file and the anchor of each link within the project.
local function links_of(page)
  local links = {}
  for _, target in ipairs(markdown.links(program.read_file(page))) do
    if not target:find("^%a+:") then
      local path, anchor = target:match("^([^#]*)#?(.*)$")
      path = path == "" and page or page:match("^(.-)[^/]*$") .. path
      table.insert(links, { target = target, path = path, anchor = anchor })
    end
  end
  return links
end

local function broken_links(page)
  local broken = {}
  for _, link in ipairs(links_of(page)) do
    local exists = lfs.attributes(link.path) ~= nil
    if exists and link.anchor ~= "" then
      exists = markdown.anchors(program.read_file(link.path))[link.anchor]
    end
    broken[#broken + 1] = not exists and link.target or nil
  end
  return broken
end

local function not_linked(paths, pages)
  local is_linked, missing = {}, {}
  for _, page in ipairs(pages) do
    for _, link in ipairs(links_of(page)) do
      is_linked[link.path] = true
    end
  end
  for _, path in ipairs(paths) do
    missing[#missing + 1] = not is_linked[path] and path or nil
  end
  return missing
end

describe("the manual", function()
  local pages = { "README.md", table.unpack(files_in("docs")) }
  for _, page in ipairs(pages) do
    it("runs the blocks of " .. page, function()
      local problems = problems_of(page, program.read_file(page))
      assert(#problems == 0, "\n" .. table.concat(problems, "\n"))
    end)

    it("has no broken link in " .. page, function()
      assert.same({}, broken_links(page))
    end)
  end

  it("runs the sgbl column of the tables in docs/coming_from.md", function()
    local text, in_table, cells = program.read_file("docs/coming_from.md"), false, {}
    for line in text:gmatch("[^\n]*") do
      in_table = line:find("| sgbl |$") or in_table and line:find("^|")
      for code in (in_table and line:match("([^|]*)|$") or ""):gmatch("`(.-)`") do
        table.insert(cells, load("return " .. code) and "do local _ = " .. code .. " end" or code)
      end
    end
    assert.is_true(#cells > 50)
    local block = ("\n```lua\n%s\n```"):format(table.concat(cells, "\n"))
    assert.same({}, problems_of("docs/coming_from.md", text .. block))
  end)

  -- Their blocks are the help's examples, which documentation_spec.lua runs.
  it("has no broken link in the reference", function()
    for _, page in ipairs(files_in("docs/reference")) do
      assert.same({}, broken_links(page), page)
    end
  end)

  it("has each page in the README", function()
    assert.same({}, not_linked(files_in("docs"), { "README.md" }))
  end)

  it("has a script that draws its pictures", function()
    local out <close> = program.scratch_folder()
    local child = program.run({ "scripts/pictures.lua", "optimizers", "--out", out.path })
    assert.equal(0, child.status, child.stderr)
    assert.matches("^\137PNG", program.read_file(out.path .. "/optimizers.png"))
  end)

  it("shows each picture", function()
    assert.same({}, not_linked(files_in("docs/images"), pages))
  end)
end)

describe("the check of a page", function()
  -- Each argument is a block without its fences.
  local function report(...)
    local page = "```" .. table.concat({ ... }, "\n```\n```") .. "\n```"
    return table.concat(problems_of("page", page), "\n")
  end

  it("shares variables and files among the blocks, and compares their output", function()
    local problems = report(
      "lua\nlocal x = 6",
      "lua\nprint(x * 7) io.stderr:write('a\\nb\\nsd -1.5e-3\\n')",
      "text output varies\n41\n...\nsd   2",
      "lua file=job.lua\nprint(...)",
      "sh\nsgbl job.lua hello",
      "text output\nhello",
      "console\nsgbl> 1 +\n  ... 2\n3",
      "c\n#pragma once\n/* ... */\n  #include <stddef.h>",
      "sh\n./scripts/quickstart --hidden '25, 100' # --not-a-flag"
    )
    assert.equal("", problems)
  end)

  for expected, blocks in pairs({
    ["page:5: 42"] = { "lua\nlocal x = 6", "lua\nerror(x * 7 .. '')" },
    ["commands at line 2"] = { "sh\nfalse\ntrue" },
    ["shows, but:\n1"] = { "lua\nprint(1)", "text output\n2" },
    ["shows, but:\n2"] = { "console\nsgbl> 1 + 1\n3" },
    ["did not run"] = { "text output\n2" },
    ["needs one of the languages"] = { "\nx" },
    ["cannot be marked"] = { "lua skip\nerror()" },
    ["has code"] = { "text\nsgbl job.lua" },
    ["no block uses"] = { "lua file=job.lua\nerror()" },
    ["not an excerpt"] = { "c\nint no_such_line;" },
    ["syntax error"] = { "sh\nsudo true &&" },
    ["there is no scripts/fig9.lua"] = { "sh\nsgbl scripts/fig9.lua" },
    ["unknown option '--hiden'"] = { "sh\n./scripts/quickstart --hiden 25" },
  }) do
    it("reports " .. expected:gsub("\n", " "), function()
      assert.matches(expected, report(table.unpack(blocks)), 1, true)
    end)
  end
end)
