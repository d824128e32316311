export function Coins({ amount }: { amount: number }) {
  return (
    <span className="coins">
      {amount.toLocaleString("en")}
      <span className="unseen"> coins</span>
    </span>
  );
}

export function Stakes({ amount }: { amount: number }) {
  return amount === 0 ? <span>Free</span> : <Coins amount={amount} />;
}
