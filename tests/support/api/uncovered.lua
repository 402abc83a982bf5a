-- A line may leave a record of names only if CHANGELOG.md tells users what to do about it: in a
-- table headed "Removed", a row with the line's first words and then the upgrade step.

local function removed_names(changelog)
  local names, is_in_table = {}, false
  for line in (changelog .. "\n"):gmatch("([^\n]*)\n") do
    local first, step = line:match("^|([^|]*)|(.*)|%s*$")
    is_in_table = first and (is_in_table or first:find("^%s*Removed%s*$"))
    for name in (is_in_table and step:find("%w") and first or ""):gmatch("`([^`]+)`") do
      names[#names + 1] = name
    end
  end
  return names
end

-- The lines, of those that are gone, that the changelog's text does not cover.
return function(gone, changelog)
  local names, uncovered = removed_names(changelog), {}
  for _, line in ipairs(gone) do
    local is_covered = false
    for _, name in ipairs(names) do
      is_covered = is_covered or line:sub(1, #name) == name and not line:find("^[^ .:(]", #name + 1)
    end
    uncovered[#uncovered + 1] = not is_covered and line or nil
  end
  return uncovered
end
