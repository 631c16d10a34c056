// One of Intel's general counters, with CMASK, INV and EDGE, and its overflow bit.
module counter (
    // The planted bug: writing the select does not make the edge detector forget the last cycle.
    input  logic        stale_edge,
    input  logic        clock,
    input  logic        kernel,
    input  logic [ 7:0] events,
    input  logic        write_select,
    input  logic        write_count,
    input  logic [47:0] data,
    output logic [47:0] count = 0,
    output logic        overflowed = 0
);
  logic [31:0] select = 0;
  logic qualified_before = 0;

  wire [7:0] cmask = select[31:24];
  wire running = select[22] && (kernel ? select[17] : select[16]);
  wire [7:0] level = !running ? 0 : cmask == 0 ? events : {7'b0, (events >= cmask) != select[23]};
  wire [7:0] increment = select[18] ? {7'b0, level != 0 && !qualified_before} : level;
  wire [48:0] sum = {1'b0, count} + {41'b0, increment};

  always_ff @(posedge clock) begin
    count <= write_count ? data : sum[47:0];
    if (sum[48]) overflowed <= 1;
    qualified_before <= level != 0 && (stale_edge || !write_select);
    if (write_select) select <= data[31:0];
  end
endmodule
