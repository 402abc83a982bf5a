-- Draws the pictures of the manual's topic pages and of its tutorial. Run it in the checkout.
local argparse = require("argparse")
local lfs = require("lfs")
local sorted_keys = require("sgbl.base.sorted_keys")

local SIZE, DPI = { 7.5, 2.8 }, 110

-- For each page, a function that gives its panels, and perhaps options of the figure.
local pictures = {}
for _, group in ipairs({ "basics", "rbms", "posteriors", "models", "workers" }) do
  for page, panels_of in pairs(require("pictures." .. group)) do
    pictures[page] = panels_of
  end
end

---The tutorial's blocks draw its pictures themselves, in a folder of their own.
---@param out string
local function run_tutorial(out)
  local page <close> = assert(io.open("docs/tutorial.md"))
  local home, folder, code = assert(lfs.currentdir()), out .. "/tutorial.work", {}
  assert(lfs.mkdir(folder))
  assert(lfs.chdir(folder))
  for language, name, block in page:read("a"):gmatch("\n```(%a+) ?([^\n]*)\n(.-\n)```") do
    if name:find("^file=") then
      assert(assert(io.open(name:sub(6), "w")):write(block)):close()
    elseif language == "lua" then
      table.insert(code, block)
    end
  end
  assert(load(table.concat(code), "=the tutorial"))()
  for name in lfs.dir(".") do
    if name:find("%.png$") then
      assert(os.rename(name, "../tutorial_" .. name))
    elseif not name:find("^%.") then
      assert(os.remove(name))
    end
  end
  assert(lfs.chdir(home))
  assert(lfs.rmdir(folder))
end

local pages = sorted_keys(pictures)
table.insert(pages, "tutorial")
local parser = argparse("sgbl pictures.lua", "Draws the pictures of the manual.")
parser:argument("pages", "(default: all)"):args("*"):choices(pages):argname("PAGE")
parser:option("--out", "Where the pictures go.", "docs/images"):argname("DIR")
local options = parser:parse()

for _, page in ipairs(#options.pages > 0 and options.pages or pages) do
  if page == "tutorial" then
    run_tutorial(options.out)
  else
    local panels, figure = pictures[page]()
    figure = figure or {}
    figure.file, figure.size, figure.dpi =
      options.out .. "/" .. page .. ".png", figure.size or SIZE, DPI
    figure.cols = figure.cols or #panels
    sgbl.plot.panels(panels, figure)
    print("wrote " .. figure.file)
  end
end
