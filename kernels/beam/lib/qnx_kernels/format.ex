defmodule QnxKernels.Format do
  @moduledoc false
  # A format as qk.h takes it. `limits` words the error for widths that the library refuses.

  defstruct [
    :family,
    :limits,
    :axis,
    flags: 0,
    word_bits: 0,
    exponent_bits: 0,
    fraction_bits: 0,
    scaling: 0,
    tensor_scale: 0.0,
    group_size: 0,
    entries: <<>>,
    stochastic?: true
  ]

  @floats [
    fp8_e4m3: [exponent_bits: 4, mantissa_bits: 3, specials: :nan],
    fp8_e5m2: [exponent_bits: 5, mantissa_bits: 2],
    fp8_e4m3fnuz: [exponent_bits: 4, mantissa_bits: 3, specials: :fnuz],
    fp8_e5m2fnuz: [exponent_bits: 5, mantissa_bits: 2, specials: :fnuz],
    fp6_e2m3: [exponent_bits: 2, mantissa_bits: 3, specials: :none],
    fp6_e3m2: [exponent_bits: 3, mantissa_bits: 2, specials: :none],
    fp4_e2m1: [exponent_bits: 2, mantissa_bits: 1, specials: :none],
    float16: [exponent_bits: 5, mantissa_bits: 10],
    bfloat16: [exponent_bits: 8, mantissa_bits: 7]
  ]

  @integers [int2: 2, int3: 3, int4: 4, int5: 5, int6: 6, int7: 7, int8: 8]

  # Quantiles of the normal distribution, as the QLoRA paper lists them.
  @nf4 [
    -1.0,
    -0.6961928009986877,
    -0.5250730514526367,
    -0.39491748809814453,
    -0.28444138169288635,
    -0.18477343022823334,
    -0.09105003625154495,
    0.0,
    0.07958029955625534,
    0.16093020141124725,
    0.24611230194568634,
    0.33791524171829224,
    0.44070982933044434,
    0.5626170039176941,
    0.7229568362236023,
    1.0
  ]

  @scaled [
    mxfp4: {:mx, element: :fp4_e2m1},
    mxfp6_e2m3: {:mx, element: :fp6_e2m3},
    mxfp6_e3m2: {:mx, element: :fp6_e3m2},
    mxfp8_e4m3: {:mx, element: :fp8_e4m3},
    mxfp8_e5m2: {:mx, element: :fp8_e5m2},
    mxint8: {:mx, element: :int8},
    nvfp4: {:nv, element: :fp4_e2m1},
    nf4: {:codebook, values: @nf4}
  ]

  @named for({name, fields} <- @floats, do: {name, {:float, fields}}) ++
           @scaled ++ for({name, bits} <- @integers, do: {name, {:grouped, element: bits}})

  # The fields that may follow a name.
  @adjustable %{
    float: [:saturate],
    mx: [:scale, :block_size],
    nv: [:block_size, :tensor_scale],
    codebook: [:block_size],
    grouped: [:group_size, :zero_point]
  }

  @families %{float: 1, fixed: 2, block: 3, posit: 4, table: 6, integer: 7, codebook: 8}
  @specials %{ieee: 0, nan: 16, none: 32, fnuz: 64}
  @mx_scalings %{floor: 1, even: 2, rceil: 3, ceil: 4}
  @nv_scaling 5
  @float32_scaling 6
  @whole_groups %{row: 2 ** 64 - 2, tensor: 2 ** 64 - 1}
  @zero_points 128
  @clamp 1
  @symmetric 2
  @saturate 8
  # What is below this rounds to a finite float32.
  @overflow 3.4028235677973366e38
  @least_tensor_scale 2.0 ** -120
  @float_element "a float of at most 8 bits, with 2 or more exponent bits and a mantissa"
  @any_element ":element must be #{@float_element}, or an integer of 2 to 8 bits"

  def block?(format), do: format.family == @families.block
  def by_row?(format), do: format.group_size == @whole_groups.row
  defp scaled?(format), do: format.scaling != 0

  @doc "Whether a field of `Packed` is used."
  def has?(_format, :codes), do: true
  def has?(format, :scales), do: scaled?(format)
  def has?(format, :zero_points), do: Bitwise.band(format.flags, @zero_points) != 0
  def has?(format, :tensor_scale), do: format.scaling == @nv_scaling

  @doc "As `parse!/1`, for a format that is to have codes."
  def parse_packed!(given) do
    format = parse!(given)
    limits = "only a scaled format has codes, or #{@float_element}; got: #{inspect(given)}"
    if scaled?(format), do: format, else: %{format | limits: limits}
  end

  def parse!(name) when is_atom(name), do: parse!({name, []})

  def parse!({:float, fields}) when is_list(fields) do
    keys = [:exponent_bits, :mantissa_bits, specials: :ieee, saturate: false]
    fields = Keyword.validate!(fields, keys)
    specials = choice!(fields, :specials, @specials)
    most = if fields[:specials] == :ieee, do: 8, else: 7

    %__MODULE__{
      family: @families.float,
      flags: specials + flag!(fields, :saturate, @saturate),
      exponent_bits: width!(fields, :exponent_bits),
      fraction_bits: width!(fields, :mantissa_bits),
      limits: ":exponent_bits must be 2 to #{most}, and :mantissa_bits 0 to 23"
    }
  end

  def parse!({:fixed, fields}) when is_list(fields) do
    fields = Keyword.validate!(fields, [:word_bits, :fraction_bits, symmetric: false])

    %__MODULE__{
      family: @families.fixed,
      flags: @clamp + flag!(fields, :symmetric, @symmetric),
      word_bits: width!(fields, :word_bits),
      fraction_bits: width!(fields, :fraction_bits),
      limits:
        ":word_bits must be 1 to 128, :fraction_bits -126 to 126, and their difference at most 128"
    }
  end

  def parse!({:block, fields}) when is_list(fields) do
    fields = Keyword.validate!(fields, [:word_bits, :axis])

    %__MODULE__{
      family: @families.block,
      word_bits: width!(fields, :word_bits),
      axis: fields[:axis] && width!(fields, :axis),
      limits: ":word_bits must be 2 to 24"
    }
  end

  def parse!({:posit, fields}) when is_list(fields) do
    fields = Keyword.validate!(fields, [:word_bits, exponent_bits: 2])

    %__MODULE__{
      family: @families.posit,
      word_bits: width!(fields, :word_bits),
      exponent_bits: width!(fields, :exponent_bits),
      stochastic?: false,
      limits: ":word_bits must be 2 to 16, and :exponent_bits 0 to 16"
    }
  end

  def parse!({:table, fields}) when is_list(fields) do
    magnitudes = Keyword.validate!(fields, [:magnitudes])[:magnitudes]
    limits = "a table needs :magnitudes, each finite as a float32 and not negative"
    valid? = &(is_number(&1) and &1 >= 0 and &1 < @overflow)

    if not (is_list(magnitudes) and magnitudes != [] and Enum.all?(magnitudes, valid?)),
      do: invalid!(limits)

    entries = for magnitude <- magnitudes, into: <<>>, do: <<narrow(magnitude)::float-native-32>>
    %__MODULE__{family: @families.table, entries: entries, stochastic?: false, limits: limits}
  end

  def parse!({:mx, fields}) when is_list(fields) do
    fields = Keyword.validate!(fields, [:element, scale: :floor, block_size: 32])

    %{
      element!(fields[:element], @any_element)
      | scaling: choice!(fields, :scale, @mx_scalings),
        group_size: group_size!(fields, :block_size, [])
    }
  end

  def parse!({:nv, fields}) when is_list(fields) do
    fields = Keyword.validate!(fields, [:tensor_scale, element: :fp4_e2m1, block_size: 16])

    %{
      element!(fields[:element], ":element must be #{@float_element}")
      | scaling: @nv_scaling,
        tensor_scale: tensor_scale!(fields[:tensor_scale]),
        group_size: group_size!(fields, :block_size, [])
    }
  end

  def parse!({:codebook, fields}) when is_list(fields) do
    fields = Keyword.validate!(fields, [:values, block_size: 64])
    limits = "a codebook needs 2 to 256 different :values, each finite as a float32"
    valid? = &(is_number(&1) and abs(&1) < @overflow)
    if not (is_list(fields[:values]) and Enum.all?(fields[:values], valid?)), do: invalid!(limits)
    values = fields[:values] |> Enum.map(&narrow/1) |> Enum.sort() |> Enum.dedup()

    %__MODULE__{
      family: @families.codebook,
      scaling: @float32_scaling,
      group_size: group_size!(fields, :block_size, [:row, :tensor]),
      entries: for(value <- values, into: <<>>, do: <<value::float-native-32>>),
      limits: limits
    }
  end

  def parse!({:grouped, fields}) when is_list(fields) do
    fields = Keyword.validate!(fields, [:element, group_size: 32, zero_point: false])
    element = element!(fields[:element], @any_element)

    %{
      element
      | flags: element.flags + flag!(fields, :zero_point, @zero_points),
        scaling: @float32_scaling,
        group_size: group_size!(fields, :group_size, [:row, :tensor])
    }
  end

  def parse!({name, fields}) when is_atom(name) and is_list(fields) do
    names = @named |> Keyword.keys() |> Enum.map_join(", ", &inspect/1)

    {kind, named} =
      @named[name] || invalid!("no format is named #{inspect(name)}; there are #{names}")

    parse!({kind, named ++ Keyword.validate!(fields, @adjustable[kind])})
  end

  def parse!(other), do: invalid!("expected a format or the name of one, got: #{inspect(other)}")

  defp element!(nil, limits), do: invalid!(limits)

  defp element!(bits, limits) when is_integer(bits) do
    word_bits = width!([element: bits], :element)
    %__MODULE__{family: @families.integer, word_bits: word_bits, limits: limits}
  end

  for {name, bits} <- @integers do
    defp element!(unquote(name), limits), do: element!(unquote(bits), limits)
  end

  defp element!(given, limits) do
    element = parse!(given)
    if element.family != @families.float or scaled?(element), do: invalid!(limits)
    %{element | limits: limits}
  end

  defp group_size!(fields, key, wholes) do
    size = fields[key]

    cond do
      # Any group that is longer than a row is that row.
      is_integer(size) and size > 0 -> min(size, 2 ** 63)
      size in wholes -> @whole_groups[size]
      true -> refuse!(key, ["a positive integer" | Enum.map(wholes, &inspect/1)], size)
    end
  end

  defp tensor_scale!(nil), do: 0.0

  defp tensor_scale!(scale)
       when is_number(scale) and scale >= @least_tensor_scale and scale < @overflow, do: scale

  defp tensor_scale!(other),
    do: refuse!(:tensor_scale, ["nil", "a finite float32 from 2 ** -120 on"], other)

  # Adding zero takes the sign from -0.0.
  defp narrow(number) do
    <<narrowed::float-32>> = <<number::float-32>>
    narrowed + 0.0
  end

  defp choice!(fields, key, choices) do
    names = for {name, _} <- Enum.sort_by(choices, &elem(&1, 1)), do: inspect(name)
    choices[fields[key]] || refuse!(key, names, fields[key])
  end

  # Whatever does not fit the library's integers is out of range as well.
  defp width!(fields, key) do
    case fields[key] do
      width when is_integer(width) -> width |> max(-0x80000000) |> min(0x7FFFFFFF)
      other -> refuse!(key, ["an integer"], other)
    end
  end

  defp flag!(fields, key, flag) do
    case fields[key] do
      true -> flag
      false -> 0
      other -> refuse!(key, ["true", "false"], other)
    end
  end

  defp refuse!(key, allowed, given) do
    invalid!("#{inspect(key)} must be #{Enum.join(allowed, " or ")}, got: #{inspect(given)}")
  end

  defp invalid!(message), do: raise(ArgumentError, message)
end
