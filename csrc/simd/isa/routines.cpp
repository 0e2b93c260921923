#include "simd/isa/routines.h"

#define OPGRAPH_QUOTE(word) #word
#define OPGRAPH_NAME_OF(macro) OPGRAPH_QUOTE(macro)

namespace opgraph::simd::OPGRAPH_ISA {

// A constant, so that nothing compiled for this instruction set runs as the library loads.
extern constinit const Routines kRoutines = {
    .name = OPGRAPH_NAME_OF(OPGRAPH_ISA),
    .lanes = kLanes,
    .panel_vectors = kPanelVectors,
    .operations = kOperations,
    .copy_floats = copy_floats,
    .direct = {convolve_direct, direct_scratch},
    .winograd = {convolve_winograd, winograd_scratch},
    .channelwise = {slide_channelwise, channelwise_scratch},
    .integer = {convolve_integers, integer_scratch},
    .tile_filters = kTileFilters,
    .normalize = normalize_rows,
    .attend = attend,
    .attention_scratch = attention_scratch,
    .pack_matrix = pack_matrix,
    .multiply_matrices = multiply_matrices,
    .matrices_scratch = matrices_scratch,
};

}  // namespace opgraph::simd::OPGRAPH_ISA
