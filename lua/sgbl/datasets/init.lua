---Standard data sets, read from the disk. Nothing is fetched unless `download` is called.
local catalog = require("sgbl.datasets.catalog")
local check = require("sgbl.check")
local errors = require("sgbl.errors")
local fetch = require("sgbl.datasets.fetch")
local fs = require("sgbl.native.fs")
local native = require("sgbl.native.array_files")
local registry = require("sgbl.files.registry")
local seeds = require("sgbl.seeds")
local strict = require("sgbl.base.strict")

local datasets = {}

---Training and test images with their classes.
---@class sgbl.Dataset
---@field name string "mnist" or "fashion_mnist"
---@field title string "MNIST" or "Fashion-MNIST"
---@field dir string the folder that it came from
---@field train sgbl.Array one image a row
---@field test sgbl.Array
---@field train_labels sgbl.Array classes from 0 to 9
---@field test_labels sgbl.Array
---@field seed? sgbl.Seed of the stochastic binarization
local Dataset = { __name = "sgbl.Dataset" }
strict.guard(Dataset)

---@return string
function Dataset:__tostring()
  local form = "%s from %s: %d train and %d test images of %d pixels (%s)"
  local train = self.train
  return form:format(self.title, self.dir, train.rows, self.test.rows, train.cols, train.storage)
end

---@param caller string
---@param name string
---@param dir? string
---@return string? dir
---@return string[]? paths
local function locate(caller, name, dir)
  if dir then
    local paths, missing = catalog.paths_in(dir)
    if not fs.is_directory(dir) then
      errors.raise("io", caller, "there is no folder %s", dir)
    elseif not paths then
      errors.raise("io", caller, "the folder %s has neither %s nor %s.gz", dir, missing, missing)
    end
    return dir, paths
  end
  for _, usual in ipairs(catalog.usual_dirs(name)) do
    local paths = catalog.paths_in(usual)
    if paths then
      return usual, paths
    end
  end
  return nil
end

---@param caller string
---@param name string
local function report_missing(caller, name)
  local source = catalog.sources[name]
  errors.raise(
    "io",
    caller,
    "%s is not in %s. Give its folder as dir, put it in $SGBL_DATA/%s, %sor run "
      .. 'sgbl.datasets.download("%s")',
    source.title,
    table.concat(catalog.usual_dirs(name), " or "),
    name,
    source.debian_package and ("install Debian's %s, "):format(source.debian_package) or "",
    name
  )
end

local OPTIONS = {
  dir = { registry.path_rule },
  binarize = { check.one_of("stochastic", "threshold") },
  seed = { check.seed },
}

---@param name string
---@param options any
---@return sgbl.Dataset
local function read(name, options)
  local caller = "sgbl.datasets." .. name
  options = check.options(caller, options, OPTIONS)
  local dir, paths = locate(caller, name, options.dir)
  if not paths then
    report_missing(caller, name)
  end
  ---@cast paths -?

  local data = { name = name, title = catalog.sources[name].title, dir = dir }
  if options.binarize == "stochastic" then
    data.seed = seeds.resolve(caller, options.seed)
  end
  for index, part in ipairs({ "train", "test" }) do
    local image_path, label_path = paths[2 * index - 1], paths[2 * index]
    local seed = data.seed and seeds.child(data.seed, part)
    local images = native.read_images(image_path, options.binarize or "gray", seed)
    local labels = native.read_labels(label_path, "double")
    if not labels.is_vector or labels.rows ~= images.rows then
      local form = "%s holds %d images, but %s holds %s"
      errors.raise(
        "format",
        caller,
        form,
        image_path,
        images.rows,
        label_path,
        check.describe(labels)
      )
    end
    data[part], data[part .. "_labels"] = images, labels
  end
  if data.train.cols ~= data.test.cols then
    local form = "the images in %s have %d pixels, but those in %s have %d"
    errors.raise("format", caller, form, paths[1], data.train.cols, paths[3], data.test.cols)
  end
  return setmetatable(data, Dataset)
end

---@class sgbl.DatasetOptions
---@field dir? string the folder of the four IDX files (default: see `sgbl.datasets.find`)
---@field binarize? "stochastic"|"threshold" bits, drawn or cut at 0.5 (default: floats, 0 to 1)
---@field seed? sgbl.Seed for "stochastic" (default: drawn and logged)

---Reads MNIST's handwritten digits, one image a row.
---```lua
---if sgbl.datasets.find("mnist") then
---  print(sgbl.datasets.mnist({ binarize = "stochastic", seed = 1 }))
---end
---```
---@param options? sgbl.DatasetOptions
---@return sgbl.Dataset
function datasets.mnist(options)
  return read("mnist", options)
end

---Reads Fashion-MNIST's pictures of clothes, which have the shapes of MNIST.
---```lua
---if sgbl.datasets.find("fashion_mnist") then
---  print(sgbl.datasets.fashion_mnist({ binarize = "threshold" }))
---end
---```
---@param options? sgbl.DatasetOptions
---@return sgbl.Dataset
function datasets.fashion_mnist(options)
  return read("fashion_mnist", options)
end

---@class sgbl.FindDatasetOptions
---@field dir? string look only here; it is an error if the files are not there

---The folder that a data set would be read from, or nil. It tries `$SGBL_DATA/NAME`, then
---`~/.cache/sgbl/NAME` (under `$XDG_CACHE_HOME` if that is set), then Debian's folder.
---```lua
---local name = sgbl.datasets.find("mnist") and "mnist" or "fashion_mnist"
---print(name)
---```
---@param name "mnist"|"fashion_mnist"
---@param options? sgbl.FindDatasetOptions
---@return string?
function datasets.find(name, options)
  local caller = "sgbl.datasets.find"
  check.argument(caller, "name", name, catalog.name_rule)
  options = check.options(caller, options, { dir = OPTIONS.dir })
  return (locate(caller, name, options.dir))
end

---@class sgbl.DownloadOptions
---@field dir? string where to put the files (default: `~/.cache/sgbl/NAME`)
---@field url? string a mirror's folder, which may be a file:// URL (default: the usual source)

---Fetches a data set with curl, verifies its checksums and returns its folder. Files that are
---there and sound are not fetched again.
---```lua
---local function get_mnist()
---  return sgbl.datasets.find("mnist") or sgbl.datasets.download("mnist")
---end
---```
---@param name "mnist"|"fashion_mnist"
---@param options? sgbl.DownloadOptions
---@return string
function datasets.download(name, options)
  local caller = "sgbl.datasets.download"
  check.argument(caller, "name", name, catalog.name_rule)
  options = check.options(caller, options, { dir = OPTIONS.dir, url = { fetch.url_rule } })
  local source, dir = catalog.sources[name], options.dir or catalog.cache_dir(name)
  if not dir then
    check.fail(caller, "HOME is not set, so give a folder as dir")
  end
  ---@cast dir -?
  fs.make_directories(dir)
  local folder_url = (options.url or source.url):gsub("/$", "")
  for index, file in ipairs(catalog.FILES) do
    local tail = "/" .. file .. ".gz"
    fetch.file(caller, folder_url .. tail, dir .. tail, source.md5[index])
  end
  return dir
end

return datasets
