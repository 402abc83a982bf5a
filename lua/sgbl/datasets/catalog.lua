---The data sets that sgbl knows, and where their files may be.
local check = require("sgbl.check")
local fs = require("sgbl.native.fs")

local catalog = {}

---@class sgbl.DatasetSource
---@field title string
---@field url string the folder that holds the gzipped files
---@field md5 string[] of the unpacked files, in the order of FILES
---@field debian_package? string a Debian package that has it
---@field system_dir? string where that package puts it

catalog.FILES = {
  "train-images-idx3-ubyte",
  "train-labels-idx1-ubyte",
  "t10k-images-idx3-ubyte",
  "t10k-labels-idx1-ubyte",
}

---@type table<string, sgbl.DatasetSource>
catalog.sources = {
  mnist = {
    title = "MNIST",
    url = "https://ossci-datasets.s3.amazonaws.com/mnist",
    md5 = {
      "6bbc9ace898e44ae57da46a324031adb",
      "a25bea736e30d166cdddb491f175f624",
      "2646ac647ad5339dbf082846283269ea",
      "27ae3e4e09519cfbb04c329615203637",
    },
  },
  fashion_mnist = {
    title = "Fashion-MNIST",
    url = "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion",
    md5 = {
      "f4a8712d7a061bf5bd6d2ca38dc4d50a",
      "9018921c3c673c538a1fc5bad174d6f9",
      "8181f5470baa50b63fa0f6fddb340f0a",
      "15d484375f8d13e6eb1aabb0c3f46965",
    },
    debian_package = "dataset-fashion-mnist",
    system_dir = "/usr/share/datasets/fashion-mnist",
  },
}

catalog.name_rule = check.one_of("mnist", "fashion_mnist")

---@param variable string
---@param tail string
---@return string?
local function under(variable, tail)
  local folder = os.getenv(variable)
  return folder and folder ~= "" and folder .. "/" .. tail or nil
end

---@param name string
---@return string?
function catalog.cache_dir(name)
  return under("XDG_CACHE_HOME", "sgbl/" .. name) or under("HOME", ".cache/sgbl/" .. name)
end

---Where to look when the user names no folder, in order.
---@param name string
---@return string[]
function catalog.usual_dirs(name)
  local dirs = { under("SGBL_DATA", name) }
  dirs[#dirs + 1] = catalog.cache_dir(name)
  dirs[#dirs + 1] = catalog.sources[name].system_dir
  return dirs
end

---The paths of the four files, or nil and the name of one that is missing.
---@param dir string
---@return string[]?
---@return string?
function catalog.paths_in(dir)
  local paths = {}
  for index, file in ipairs(catalog.FILES) do
    -- Some copies are named "train-images.idx3-ubyte".
    local dotted = file:gsub("%-idx", ".idx")
    for _, name in ipairs({ file, file .. ".gz", dotted, dotted .. ".gz" }) do
      local path = dir .. "/" .. name
      if not paths[index] and fs.exists(path) and not fs.is_directory(path) then
        paths[index] = path
      end
    end
    if not paths[index] then
      return nil, file
    end
  end
  return paths
end

return catalog
