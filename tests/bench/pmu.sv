// Skylake's counters and LBR as synthesisable RTL, for the benchmark. It has what the workloads use
// and their neighbours (ring filters, both freezes, LBR_SELECT), and no PEBS or call-stack mode.
// Only what pmusim's own waveform shows is traced.
/*verilator tracing_off*/
module pmu (
    input logic clk,
    input logic reset,
    input logic [7:0] instructions, uops_issued, uops_executed, llc_misses,
    input logic branch, taken, mispredicted,
    input logic [2:0] kind,
    input logic [63:0] target,
    /*verilator tracing_on*/
    input logic [63:0] ip,
    input logic kernel,
    input logic read, write,
    input logic [11:0] address,
    input logic [63:0] write_data,
    output logic [63:0] read_data,
    output logic pmi
);
  logic [47:0] pmc[4], fixed[3];
  logic [31:0] select[4];
  logic [7:0] pmc_input[4];
  logic [11:0] fixed_control;
  logic [63:0] global_control, status;
  logic [15:0] debug_control;
  logic [8:0] lbr_select;
  logic [31:0] lvtpc;
  logic [4:0] tos;
  logic [63:0] lbr_from[32], lbr_to[32], lbr_info[32];
  /*verilator tracing_off*/
  logic qualified[4];
  logic [15:0] since_record;

  localparam int USR = 16, OS = 17, EDGE = 18, INT = 20, EN = 22, INV = 23;
  localparam int LBR_FRZ = 58, CTR_FRZ = 59, MASKED = 16;
  // The bit of LBR_SELECT that drops each kind of branch, a nibble each.
  localparam logic [31:0] DROP_BIT = 32'h08543672;

  function automatic logic [7:0] signal_of(logic [15:0] code);
    case (code)
      16'h003c: return 8'd1;
      16'h00c0: return instructions;
      16'h00c4: return {7'b0, branch};
      16'h00c5: return {7'b0, branch & mispredicted};
      16'h010e: return uops_issued;
      16'h01b1: return uops_executed;
      16'h412e: return llc_misses;
      default:  return 8'd0;
    endcase
  endfunction

  always_ff @(posedge clk) begin : counters
    logic [63:0] raised;
    logic request;
    raised  = '0;
    request = 1'b0;

    for (int n = 0; n < 4; n++) begin
      logic [7:0] level, amount;
      logic [48:0] sum;
      level = signal_of(select[n][15:0]);
      amount = select[n][31:24] == 0 ? level : {7'b0, (level >= select[n][31:24]) ^ select[n][INV]};
      amount &= {8{select[n][EN] & global_control[n] & ~status[CTR_FRZ] &
                   (kernel ? select[n][OS] : select[n][USR])}};
      sum = 49'(pmc[n]) + (select[n][EDGE] ? {48'b0, amount != 0 && !qualified[n]} : 49'(amount));
      pmc_input[n] <= level;
      qualified[n] <= amount != 0;
      pmc[n] <= sum[47:0];
      raised[n] = sum[48];
      request |= sum[48] & select[n][INT];
    end

    for (int n = 0; n < 3; n++) begin
      logic [48:0] sum;
      if (global_control[32+n] & ~status[CTR_FRZ] &
          (kernel ? fixed_control[4*n] : fixed_control[4*n+1])) begin
        sum = 49'(fixed[n]) + (n == 0 ? 49'(instructions) : 49'd1);
        fixed[n] <= sum[47:0];
        raised[32+n] = sum[48];
        request |= sum[48] & fixed_control[4*n+3];
      end
    end

    pmi <= request & ~lvtpc[MASKED];
    if (request) begin
      lvtpc[MASKED] <= 1'b1;
      raised[LBR_FRZ] = debug_control[11];
      raised[CTR_FRZ] = debug_control[12];
    end
    status <= status | raised;

    if (write) begin
      for (int n = 0; n < 4; n++) begin
        if (address == 12'h0c1 + 12'(n)) pmc[n] <= 48'(signed'(write_data[31:0]));
        if (address == 12'h186 + 12'(n)) {select[n], qualified[n]} <= {write_data[31:0], 1'b0};
      end
      for (int n = 0; n < 3; n++) if (address == 12'h309 + 12'(n)) fixed[n] <= write_data[47:0];
      case (address)
        12'h1c8: lbr_select <= write_data[8:0];
        12'h1d9: debug_control <= write_data[15:0];
        12'h38d: fixed_control <= write_data[11:0];
        12'h38f: global_control <= write_data;
        12'h390: status <= (status | raised) & ~write_data;
        12'h834: lvtpc <= write_data[31:0];
        default: ;
      endcase
    end

    if (reset) begin
      for (int n = 0; n < 4; n++) {pmc[n], select[n], qualified[n]} <= '0;
      for (int n = 0; n < 3; n++) fixed[n] <= '0;
      {fixed_control, debug_control, lbr_select, pmi} <= '0;
      status <= '0;
      global_control <= 64'hf;
      lvtpc <= 32'b1 << MASKED;
    end
  end

  always_ff @(posedge clk) begin : lbr
    logic [15:0] elapsed;
    elapsed = since_record + 16'(since_record != '1);
    since_record <= elapsed;
    if (reset) begin
      tos <= '0;
      since_record <= '0;
    end else if (branch) begin
      if (taken & debug_control[0] & ~status[LBR_FRZ] & ~lbr_select[{3'b0, ~kernel}] &
          ~lbr_select[DROP_BIT[4*kind+:4]]) begin
        lbr_from[tos+5'd1] <= ip;
        lbr_to[tos+5'd1] <= target;
        lbr_info[tos+5'd1] <= {mispredicted, 47'b0, elapsed};
        tos <= tos + 5'd1;
        since_record <= '0;
      end
    end
  end

  always_ff @(posedge clk) begin : reads
    if (read) begin
      case (address) inside
        [12'h0c1 : 12'h0c4]: read_data <= 64'(pmc[address[1:0]-2'd1]);
        [12'h309 : 12'h30b]: read_data <= 64'(fixed[address[1:0]-2'd1]);
        [12'h680 : 12'h69f]: read_data <= lbr_from[address[4:0]];
        [12'h6c0 : 12'h6df]: read_data <= lbr_to[address[4:0]];
        [12'hdc0 : 12'hddf]: read_data <= lbr_info[address[4:0]];
        12'h1c9: read_data <= 64'(tos);
        12'h38e: read_data <= status;
        default: read_data <= '0;
      endcase
    end
  end
endmodule
