defmodule QnxKernelsTest do
  use ExUnit.Case
  import QnxKernels

  @two <<1.3::float-native-32, 500::float-native-32>>

  # A trace numbers every dirty scheduler 0.
  defp runs_dirty?(values, format) do
    quantize(values, format)
    {worker, monitor} = spawn_monitor(fn -> receive(do: (:go -> quantize(values, format))) end)
    :erlang.trace(worker, true, [:running, :scheduler_id])
    send(worker, :go)
    assert_receive {:DOWN, ^monitor, _, _, :normal}, 60_000
    delivery = :erlang.trace_delivered(worker)
    assert_receive {:trace_delivered, _, ^delivery}, 60_000
    {:messages, events} = Process.info(self(), :messages)
    Enum.any?(events, &match?({:trace, ^worker, :in, {QnxKernels.Nif, _, 3}, 0}, &1))
  end

  test "only much work goes to a dirty scheduler" do
    some = :binary.copy(@two, 2_000)
    refute runs_dirty?(some, :float16)
    assert runs_dirty?(:binary.copy(some, 100), :float16)
    assert runs_dirty?(some, {:table, magnitudes: Enum.to_list(1..1000)})
  end

  test "an empty binary stays empty" do
    assert quantize("", :float16) == ""
    assert quantize("", {:block, word_bits: 8, axis: 0}, shape: {0, 3}) == ""
    assert quantize("", {:block, word_bits: 8, axis: 0}, shape: {3, 0}) == ""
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
          {[@two, :float16, [threads: 0]], ":threads must be"}
        ] do
      error = assert_raise ArgumentError, fn -> apply(QnxKernels, :quantize, arguments) end
      assert error.message =~ words
    end
  end

  test "the NIF refuses what is not as its module packs it" do
    assert_raise ArgumentError, fn -> QnxKernels.Nif.run(@two, "", "short") end
    assert_raise ArgumentError, fn -> QnxKernels.Nif.run(:values, "", <<0::384>>) end
    assert is_integer(QnxKernels.Nif.run(@two, "", <<0::384>>))
  end
end
