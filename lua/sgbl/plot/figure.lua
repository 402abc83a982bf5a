---Lays frames out in a grid, has gnuplot draw them, and delivers the picture.
local Script = require("sgbl.plot.script")
local check = require("sgbl.check")
local device = require("sgbl.plot.device")
local fs = require("sgbl.native.fs")
local gnuplot = require("sgbl.plot.gnuplot")
local text = require("sgbl.plot.text")

local figure = {}

---@class sgbl.plot.Figure
---@field frames (sgbl.plot.Frame|false)[] row by row; false leaves a cell empty
---@field columns integer
---@field title? string
---@field size number[] in inches, unless the user gives one

---Frames of one column share their left and right margins, and those of one row the other two, so
---that the axes line up.
---@param layout sgbl.plot.Figure
---@param columns number a cell's size in characters
---@param rows number
---@param target sgbl.plot.Device
---@return fun(row: integer, column: integer): sgbl.plot.Margins
local function shared_margins(layout, columns, rows, target)
  local left, right, top, bottom = {}, {}, {}, {}
  for index, frame in ipairs(layout.frames) do
    if frame then
      local row, column = (index - 1) // layout.columns, (index - 1) % layout.columns
      local needed = frame:arrange(columns, rows, target)
      left[column] = math.max(left[column] or 0, needed.left)
      right[column] = math.max(right[column] or 0, needed.right)
      top[row] = math.max(top[row] or 0, needed.top)
      bottom[row] = math.max(bottom[row] or 0, needed.bottom)
    end
  end

  -- Long labels are cut off rather than leaving no room for the data.
  local function limit(margin, size)
    return math.min(target.is_text and math.ceil(margin) or margin, 0.42 * size)
  end
  return function(row, column)
    return {
      left = limit(left[column], columns),
      right = limit(right[column], columns),
      top = limit(top[row], rows),
      bottom = limit(bottom[row], rows),
    }
  end
end

---@param layout sgbl.plot.Figure
---@param target sgbl.plot.Device
---@param grid_rows integer
---@return string
local function write_script(layout, target, grid_rows)
  local script = Script.new()
  script:add("reset session\nset encoding utf8\nset terminal %s", target.terminal)
  if #layout.frames > 1 then
    script:add("set multiplot")
  end

  local _, title_lines = text.size(layout.title)
  local title_rows = math.min(title_lines * (target.is_text and 1 or 1.5), target.rows / 3)
  local columns, rows = target.columns / layout.columns, (target.rows - title_rows) / grid_rows
  local margins_at = shared_margins(layout, columns, rows, target)
  local title = layout.title
  for index, frame in ipairs(layout.frames) do
    if frame then
      local row, column = (index - 1) // layout.columns, (index - 1) % layout.columns
      local margins = margins_at(row, column)
      local left, right = column * columns + margins.left, (column + 1) * columns - margins.right
      local bottom = (grid_rows - row - 1) * rows + margins.bottom
      local top = (grid_rows - row) * rows - margins.top - (target.is_text and 0.5 or 0)
      local width, height = frame:shape(right - left, top - bottom, target.character_shape)
      left, bottom = (left + right - width) / 2, (bottom + top - height) / 2
      right, top = left + width, bottom + height
      script:add("reset")
      script:add("set lmargin at screen %f", left / target.columns)
      script:add("set rmargin at screen %f", right / target.columns)
      script:add("set bmargin at screen %f", bottom / target.rows)
      script:add("set tmargin at screen %f", top / target.rows)
      if title then
        local level = 1 - (target.is_text and 0.5 or 0.9) / target.rows
        script:add('set label %s at screen 0.5, %f center font ",11"', text.quote(title), level)
        title = nil
      end
      frame:write(script, width, height)
    end
  end
  script:add("unset multiplot")
  return script:text()
end

---Drops form feeds, the spaces at the ends of lines, and the blank lines above and below.
---@param picture string
---@return string
local function without_blanks(picture)
  local lines, first, last = {}, nil, nil
  for line in picture:gsub("\f", ""):gmatch("([^\n]*)\n") do
    lines[#lines + 1] = line:gsub(" +$", "")
    if line:gsub("\27%[[%d;]*m", ""):find("%S") then
      first, last = first or #lines, #lines
    end
  end
  local color_reset = picture:find("\27", 1, true) and "\27[0m" or ""
  return table.concat(lines, "\n", first or 1, last or 0) .. color_reset .. "\n"
end

---Draws the figure. It returns the text of one meant for the terminal, and delivers any other.
---@param caller string
---@param layout sgbl.plot.Figure
---@param options table checked against `device.RULES`
---@return string?
function figure.render(caller, layout, options)
  local grid_rows = math.ceil(#layout.frames / layout.columns)
  local target = device.choose(caller, options, layout.size, grid_rows)
  local picture = gnuplot.run(caller, write_script(layout, target, grid_rows))
  if target.is_window then
    return nil
  elseif picture == "" then
    check.fail(caller, "gnuplot drew nothing")
  elseif target.is_text then
    picture = without_blanks(picture)
  end
  if not options.file then
    return picture
  end

  local is_written, cause = pcall(fs.write_atomically, options.file, picture)
  if not is_written then
    check.fail(caller, "%s", tostring(cause):match("cannot write .*") or cause)
  end
  return nil
end

---@param caller string
---@param layout sgbl.plot.Figure
---@param options table checked against `device.RULES`
function figure.show(caller, layout, options)
  local picture = figure.render(caller, layout, options)
  if picture then
    io.stdout:write(picture):flush()
  end
end

return figure
