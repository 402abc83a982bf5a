---What the formats "ratings" and "titles" share.
local check = require("sgbl.check")
local log = require("sgbl.log")

local files = {}

files.column_option = { check.either(check.string, check.integer_from(1, 2147483647)) }

---@param path string
---@param note string may be empty
function files.tell(path, note)
  if note ~= "" then
    log.info("%s: %s", path, note)
  end
end

return files
