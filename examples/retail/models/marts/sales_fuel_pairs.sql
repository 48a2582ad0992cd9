-- A correlation subtracts sums that are nearly equal, so they must be exact, and a mean price such as 61.1 / 30 is not.
-- Each mean is therefore multiplied by 377580, which every length of month divides. Scale does not change a correlation.
select
    trade.month_end,
    -- Wide enough for their squares.
    cast(trade.sales as decimal(19, 3)) as sales,
    {% for fuel in ['ron95', 'ron97', 'diesel'] %}
    cast(sum(prices.{{ fuel }}) * (377580 // count(*)) as decimal(19, 3)) as {{ fuel }}{{ ',' if not loop.last }}
    {% endfor %}
from {{ ref('fct_national_trade_monthly') }} as trade
join {{ ref('fct_fuel_prices_daily') }} as prices on prices.month_end = trade.month_end
group by trade.month_end, trade.sales
having count(*) = day(trade.month_end)
order by 1
