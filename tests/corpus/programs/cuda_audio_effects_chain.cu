// Applies effects to audio tracks; the base class has no virtual destructor, so each echo's buffer is lost.
// expect: finding growth at=leak
#include <cstdio>
#include <cuda_runtime.h>
#include <memory>
#include <vector>
#include "must.h"

const int SAMPLES = 480000, BLOCKS = (SAMPLES + 255) / 256;

__global__ void amplify(float *track, float gain) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < SAMPLES) track[i] *= gain;
}

__global__ void add_echo(float *track, const float *dry, int delay) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= delay && i < SAMPLES) track[i] += 0.4f * dry[i - delay];
}

struct Effect {
    virtual void apply(float *track) = 0;
};

struct Gain : Effect {
    void apply(float *track) override { amplify<<<BLOCKS, 256>>>(track, 0.8f); }
};

struct Echo : Effect {
    float *dry = nullptr;
    Echo() {
        MUST(cudaMalloc(&dry, SAMPLES * sizeof(float))); // @leak
    }
    ~Echo() { cudaFree(dry); }
    void apply(float *track) override {
        MUST(cudaMemcpy(dry, track, SAMPLES * sizeof(float), cudaMemcpyDeviceToDevice));
        add_echo<<<BLOCKS, 256>>>(track, dry, 12000);
    }
};

int main() {
    float *track;
    MUST(cudaMalloc(&track, SAMPLES * sizeof(float)));
    for (int song = 0; song < 64; song++) {
        std::vector<float> audio(SAMPLES, 0.01f * song);
        MUST(cudaMemcpy(track, audio.data(), SAMPLES * sizeof(float), cudaMemcpyHostToDevice));
        std::vector<std::unique_ptr<Effect>> chain;
        chain.emplace_back(new Gain);
        chain.emplace_back(new Echo);
        for (auto &effect : chain) effect->apply(track);
        MUST(cudaMemcpy(audio.data(), track, SAMPLES * sizeof(float), cudaMemcpyDeviceToHost));
        if (song % 16 == 0) printf("song %d ends at %.3f\n", song, audio.back());
    }
    MUST(cudaFree(track));
    return 0;
}
