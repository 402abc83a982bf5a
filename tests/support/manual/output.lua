-- Compares the output that a page shows with what its code printed.
local function lines_of(text, numbers_vary)
  local lines = {}
  for line in text:gmatch("[^\n]+") do
    if numbers_vary then
      line = line:gsub("%-?%d[%d.,]*e[-+]%d+", "0"):gsub("%-?%d[%d.,]*", "0")
    end
    lines[#lines + 1] = line:gsub("%s+", " "):match("^ ?(%S.-) ?$")
  end
  return lines
end

local function match_from(shown, printed, i, j)
  if shown[i] == "..." then
    return match_from(shown, printed, i + 1, j)
      or (printed[j] ~= nil and match_from(shown, printed, i, j + 1))
  end
  return shown[i] == printed[j] and (shown[i] == nil or match_from(shown, printed, i + 1, j + 1))
end

-- Spacing does not count, and a line `...` stands for any lines.
return function(shown, printed, numbers_vary)
  return match_from(lines_of(shown, numbers_vary), lines_of(printed, numbers_vary), 1, 1)
end
