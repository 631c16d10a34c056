// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
// Which instructions cannot fault, so that the plugin need not watch them.
#pragma once

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace pmusim::program::qemu {

inline bool is_harmless(const ZydisDecodedOperand& operand) {
  if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER)
    return operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
  const ZydisRegisterClass kind = ZydisRegisterGetClass(operand.reg.value);
  return (kind >= ZYDIS_REGCLASS_GPR8 && kind <= ZYDIS_REGCLASS_GPR64) ||
         operand.reg.value == ZYDIS_REGISTER_RFLAGS;
}

/// True unless it is plain integer work on registers.
inline bool may_fault(std::string_view bytes) {
  constexpr std::array plain{ZYDIS_CATEGORY_BINARY, ZYDIS_CATEGORY_LOGICAL, ZYDIS_CATEGORY_DATAXFER,
                             ZYDIS_CATEGORY_SHIFT,  ZYDIS_CATEGORY_ROTATE,  ZYDIS_CATEGORY_CMOV,
                             ZYDIS_CATEGORY_SETCC,  ZYDIS_CATEGORY_CONVERT};
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction instruction;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &instruction,
                                         operands.data()))) {
    return true;
  }
  if (instruction.mnemonic == ZYDIS_MNEMONIC_LEA) return false;
  return std::find(plain.begin(), plain.end(), instruction.meta.category) == plain.end() ||
         instruction.mnemonic == ZYDIS_MNEMONIC_DIV ||
         instruction.mnemonic == ZYDIS_MNEMONIC_IDIV ||
         !std::all_of(operands.begin(), operands.begin() + instruction.operand_count, is_harmless);
}

}  // namespace pmusim::program::qemu
