# Values an annuity book by Monte Carlo, with a larger stress run at the end of each quarter.
# expect: clean
import cupy as cp

YEARS = 40


def value(paths, base_rate, volatility):
    shocks = cp.random.standard_normal((paths, YEARS), dtype=cp.float32)
    rates = base_rate + volatility * cp.cumsum(shocks, axis=1)
    lapse = cp.clip(0.02 + 0.5 * (rates - base_rate), 0.005, 0.3)
    weight = cp.exp(-cp.cumsum(rates + lapse, axis=1))
    return weight.sum(axis=1)


def main():
    cp.random.seed(19)
    history = []
    for week in range(1, 105):
        rate = 0.03 + 0.0001 * week
        history.append(float(value(100_000, rate, 0.002).mean()))
        if week % 13 == 0:
            tail = float(cp.sort(value(1_500_000, rate, 0.004))[-7500])
            print(f"week {week}: best estimate {history[-1]:.2f}, one in 200 {tail:.2f}")


if __name__ == "__main__":
    main()
