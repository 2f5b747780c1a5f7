defmodule QnxKernelsTest do
  use ExUnit.Case
  import QnxKernels
  alias QnxKernels.{Format, Job, Nif}

  @two <<1.3::float-native-32, 500::float-native-32>>

  # A trace numbers every dirty scheduler 0.
  defp runs_dirty?(values, format), do: runs_dirty?(fn -> quantize(values, format) end)

  defp runs_dirty?(call) do
    call.()
    {worker, monitor} = spawn_monitor(fn -> receive(do: (:go -> call.())) end)
    :erlang.trace(worker, true, [:running, :scheduler_id])
    send(worker, :go)
    assert_receive {:DOWN, ^monitor, _, _, :normal}, 60_000
    delivery = :erlang.trace_delivered(worker)
    assert_receive {:trace_delivered, _, ^delivery}, 60_000
    {:messages, events} = Process.info(self(), :messages)
    Enum.any?(events, &match?({:trace, ^worker, :in, {QnxKernels.Nif, _, _}, 0}, &1))
  end

  test "only much work goes to a dirty scheduler" do
    some = :binary.copy(@two, 2_000)
    refute runs_dirty?(some, :float16)
    assert runs_dirty?(:binary.copy(some, 100), :float16)
    assert runs_dirty?(some, {:table, magnitudes: Enum.to_list(1..1000)})
    assert runs_dirty?(some, {:int4, group_size: 1})

    for {values, dirty?} <- [{some, false}, {:binary.copy(some, 100), true}] do
      packed = encode(values, :mxfp4)
      assert runs_dirty?(fn -> encode(values, :mxfp4) end) == dirty?
      assert runs_dirty?(fn -> decode(packed) end) == dirty?
    end
  end

  test "an empty binary stays empty" do
    assert quantize("", :float16) == ""
    assert quantize("", {:block, word_bits: 8, axis: 0}, shape: {0, 3}) == ""
    assert quantize("", {:block, word_bits: 8, axis: 0}, shape: {3, 0}) == ""

    for format <- [:fp8_e4m3, :nvfp4, :nf4, {:int4, group_size: :tensor, zero_point: true}],
        shape <- [{0}, {0, 3}, {2 ** 70, 0}] do
      assert quantize("", format, shape: shape) == ""
      assert decode(encode("", format, shape: shape)) == ""
    end
  end

  test "without a shape the values are one row" do
    assert encode(@two, :mxfp4) == encode(@two, :mxfp4, shape: {2})
    assert quantize(@two, :mxfp4) != quantize(@two, :mxfp4, shape: {2, 1})
    assert encode(binary_part(@two, 0, 4), :mxfp4, shape: {}).codes == <<0x07>>
  end

  test "a codebook is sorted, and has each float32 once" do
    given = {:codebook, values: [1, 0.1, -0.0, 0, -1.0e-60, 0.10000000001, -1]}
    values = <<-1::float-native-32, 0::32, 0.1::float-native-32, 1::float-native-32>>
    assert encode(values, given).codes == <<0x01, 0x23>>
    assert quantize(values, given) == values
  end

  test "without a seed the noise comes from :rand" do
    draw = fn -> quantize(:binary.copy(@two, 99), :fp8_e5m2, rounding: :stochastic) end
    :rand.seed(:exsss, 1)
    first = draw.()
    assert draw.() != first
    :rand.seed(:exsss, 1)
    assert draw.() == first
  end

  test "wrong arguments are named" do
    for {arguments, words} <- [
          {[<<1, 2, 3>>, :float16], "a binary of float32 values"},
          {[[1.0], :float16], "a binary of float32 values"},
          {[@two, :fp9], "no format is named :fp9; there are :fp8_e4m3"},
          {[@two, "float16"], "expected a format"},
          {[@two, {:float, exponent_bits: 9, mantissa_bits: 2}], "must be 2 to 8"},
          {[@two, {:float, exponent_bits: 2 ** 32 + 5, mantissa_bits: 2}], "must be 2 to 8"},
          {[@two, {:float, exponent_bits: 5}], ":mantissa_bits must be an integer"},
          {[@two, {:float16, saturate: 1}], "true or false"},
          {[@two, {:posit, bits: 8}], "unknown keys [:bits]"},
          {[@two, {:table, magnitudes: [1.0e39]}], "finite as a float32"},
          {[@two, {:table, magnitudes: []}], "a table needs"},
          {[@two, {:block, word_bits: 8, axis: 0}], "need the option :shape"},
          {[@two, {:block, word_bits: 8, axis: 1}, [shape: {2}]], "axis 1 is out of range"},
          {[@two, :float16, [shape: {4}]], "{4} is not the shape of 2 float32 values"},
          {[@two, :float16, [seed: 1]], "needs rounding: :stochastic"},
          {[@two, :float16, [rounding: :stochastic, seed: -1]], ":seed must be"},
          {[@two, :float16, [rounding: :up]], ":rounding must be"},
          {[@two, {:posit, word_bits: 8}, [rounding: :stochastic]], "to nearest only"},
          {[@two, :float16, [threads: 0]], ":threads must be"},
          {[@two, :float16, [input_type: {:f, 64}]], ":input_type must be :f32, :bf16 or :f16"},
          {[@two, :float16, [output_type: :u8]], ":output_type must be"},
          {[<<1, 2, 3>>, :mxfp4, [input_type: :bf16]], "a binary of bfloat16 values"},
          {[@two, :mxfp4, [input_type: :f16, shape: {2}]], "not the shape of 4 float16 values"},
          {[@two, {:mx, []}], ":element must be a float of at most 8 bits"},
          {[@two, {:mx, element: :float16}], ":element must be"},
          {[@two, {:mx, element: :mxfp4}], ":element must be"},
          {[@two, {:mx, element: {:posit, word_bits: 8}}], ":element must be"},
          {[@two, {:grouped, element: 2 ** 32 + 4}], "an integer of 2 to 8 bits"},
          {[@two, {:nv, element: :int4}], ":element must be a float"},
          {[@two, {:mxfp4, scale: :up}], ":scale must be :floor or :even or :rceil or :ceil"},
          {[@two, {:mxfp4, block_size: :tensor}], ":block_size must be a positive integer, got"},
          {[@two, {:mxfp4, zero_point: true}], "unknown keys [:zero_point]"},
          {[@two, {:int4, group_size: 0}], "a positive integer or :row or :tensor, got: 0"},
          {[@two, {:int4, group_size: :row}], "each :row needs the option :shape"},
          {[@two, {:nvfp4, tensor_scale: 0}], ":tensor_scale must be"},
          {[@two, {:nvfp4, tensor_scale: 1.0e39}], ":tensor_scale must be"},
          {[@two, {:codebook, values: [1, 1.0]}], "2 to 256 different :values"},
          {[@two, {:codebook, values: Enum.to_list(0..256)}], "2 to 256 different :values"},
          {[@two, {:codebook, values: [0, :infinity]}], "finite as a float32"}
        ] do
      error = assert_raise ArgumentError, fn -> apply(QnxKernels, :quantize, arguments) end
      assert error.message =~ words
    end
  end

  test "what cannot be encoded or decoded is named" do
    packed = encode(@two, :nvfp4)

    for {call, words} <- [
          {fn -> encode(@two, :float16) end,
           "only a scaled format has codes, or a float of at most 8"},
          {fn -> encode(@two, {:block, word_bits: 8}) end, "only a scaled format has codes"},
          {fn -> encode(@two, :nf4, output_type: :f16) end, "unknown keys [:output_type]"},
          {fn -> decode(packed, seed: 1) end, "unknown keys [:seed]"},
          {fn -> decode(@two) end, "expected a QnxKernels.Packed, got: 8 bytes"},
          {fn -> decode(%{packed | codes: @two}) end,
           ":codes must be 1 bytes for :nvfp4 and the shape {2}, got: 8 bytes"},
          {fn -> decode(%{packed | scales: [1]}) end, ":scales must be 1 bytes"},
          {fn -> decode(%{packed | tensor_scale: nil}) end, ":tensor_scale must be 4 bytes"},
          {fn -> decode(%{packed | zero_points: <<0>>}) end, ":zero_points must be nil"},
          {fn -> decode(%{packed | format: :mxfp4}) end, ":tensor_scale must be nil"},
          {fn -> decode(%{packed | shape: {2 ** 40}}) end, ":scales must be #{2 ** 36} bytes"},
          {fn -> decode(%{packed | shape: {2 ** 64 + 2}}) end, ":shape must be a tuple"},
          {fn -> decode(%{packed | shape: [2]}) end, ":shape must be a tuple"}
        ] do
      assert assert_raise(ArgumentError, call).message =~ words
    end
  end

  test "the NIF refuses what is not as its module packs it" do
    format = Format.parse!(:mxfp4)
    job = Job.of_values!(@two, format, [])
    settings = Nif.settings(format, job)
    assert is_binary(Nif.decode(settings, "", "", <<0>>, "", <<0>>))
    assert is_integer(Nif.quantize(Nif.settings(%{format | family: 0}, job), "", @two))

    for call <- [
          fn -> Nif.quantize("short", "", @two) end,
          fn -> Nif.quantize(settings, :entries, @two) end,
          fn -> Nif.quantize(settings, "", :values) end,
          fn -> Nif.encode(settings, "", <<0::32>>) end,
          fn -> Nif.decode(settings, "", "", <<0>>, "", "") end,
          # Its count of bytes wraps round to that of the values.
          fn -> Nif.quantize(Nif.settings(format, %{job | rows: 2 ** 61 + 1}), "", @two) end
        ] do
      assert_raise ArgumentError, call
    end
  end
end
