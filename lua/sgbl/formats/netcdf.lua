---Draws as the NetCDF-4 file that ArviZ opens.
local check = require("sgbl.check")
local errors = require("sgbl.errors")

---@type sgbl.Format
return {
  patterns = { "%.nc$", "%.nc4$" },
  save_options = {
    pointwise = { check.boolean },
    model = { check.any },
    seed = { check.seed },
  },
  save = function(path, draws, options)
    if not package.preload["sgbl.native.netcdf"] then
      errors.raise("io", "sgbl.save", "this sgbl was built without libnetcdf; save as .npz instead")
    end
    local groups = require("sgbl.arviz")("sgbl.save", draws, options)
    require("sgbl.native.netcdf").write(path, groups)
  end,
}
