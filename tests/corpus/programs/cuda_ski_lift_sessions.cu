// Keeps a background image for each connected ski lift camera, and drops it when the camera has been idle a while.
// expect: clean
#include <cuda_runtime.h>
#include <map>
#include "must.h"

const int PIXELS = 1280 * 720;

struct Session {
    float *background = nullptr;
    int last_seen = 0;
    Session() {
        MUST(cudaMalloc(&background, PIXELS * sizeof(float)));
        MUST(cudaMemset(background, 0, PIXELS * sizeof(float)));
    }
    Session(const Session &) = delete;
    ~Session() { cudaFree(background); }
};

__global__ void blend(float *background, float light) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    background[i] += 0.1f * (light + 0.001f * (i % 97) - background[i]);
}

int main() {
    srand(64);
    std::map<int, Session> sessions;
    int expired = 0;
    for (int tick = 0; tick < 2000; tick++) {
        Session &s = sessions[tick / 12 + rand() % 25];
        s.last_seen = tick;
        blend<<<PIXELS / 256, 256>>>(s.background, rand() % 256 / 255.0f);
        MUST(cudaDeviceSynchronize());
        for (auto it = sessions.begin(); it != sessions.end();) {
            if (tick - it->second.last_seen > 200) {
                it = sessions.erase(it);
                expired++;
            } else {
                ++it;
            }
        }
    }
    printf("%d sessions expired, %zu open\n", expired, sessions.size());
    sessions.clear();
    return 0;
}
